"""Reports as one HTML file, with no script and nothing to fetch. A plain string is always shown as text."""

from querylift.files.pages.markup import Html, figures, page, table, tag
from querylift.files.pages.scatter import Point, scatter

__all__ = ["Html", "Point", "figures", "page", "scatter", "table", "tag"]
