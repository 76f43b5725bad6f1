"""From TOML or keywords to settings, from settings to working parts, and back to TOML."""

from querylift.config.file import read_config, to_toml, write_config
from querylift.config.parts import Parts, assemble
from querylift.config.pool import Pool
from querylift.config.settings import Settings

__all__ = ["Parts", "Pool", "Settings", "assemble", "read_config", "to_toml", "write_config"]
