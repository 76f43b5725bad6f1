"""Starts a private Ray cluster, or joins the one that the user names."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch
from urllib.parse import urlsplit

from querylift.errors import ConfigError, MissingExtraError

LOCAL = "local"
_STORE_BYTES = 200 * 2**20
_CONNECT_S = 5


@contextmanager
def cluster(address: str = LOCAL, cpus: int | None = None) -> Iterator[int]:
    """Connect for the length of the block, and yield the number of CPUs. Usage statistics are off.

    A local cluster is always a new one, with `cpus`: it listens on loopback alone, and stops with the block.
    """
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise MissingExtraError("The Ray engine", "ray")
    # Ray reads these as it is imported, and its processes inherit them.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # Ray Data's ordinary work is logged as errors.
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, 0 keeps Ray to loopback.
    elif address != "auto":
        _check_reachable(address)
    import ray

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == LOCAL:
            # With no dashboard, this server's one job is usage statistics, and even when they are off it asks
            # the clouds' metadata addresses where it runs. Ray has no setting that leaves it out.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init(LOCAL, num_cpus=cpus, object_store_memory=_STORE_BYTES, include_dashboard=False, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise ConfigError(f"The Ray cluster '{address}' cannot be used. {error}") from error
    try:
        yield int(ray.cluster_resources().get("CPU", 0))
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    advice = "Run this on a node of the cluster, with the HOST:PORT of its head or with auto."
    try:
        parts = urlsplit(f"//{address}")
        if "/" in address or not (parts.hostname and parts.port):
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), _CONNECT_S).close()
    except ValueError:
        raise ConfigError(f"The Ray address '{address}' is not HOST:PORT. {advice}") from None
    except OSError as error:
        raise ConfigError(f"No Ray cluster answers at {address}: {error.strerror or error}. {advice}") from None
