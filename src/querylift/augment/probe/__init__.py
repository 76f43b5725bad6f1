"""Finds the wordings that break a RAG system."""

from querylift.augment.probe.cases import Case, Wording, add_variants
from querylift.augment.probe.junit import junit_xml
from querylift.augment.probe.page import html_page
from querylift.augment.probe.prober import Prober
from querylift.augment.probe.reading import read_cases
from querylift.augment.probe.report import Report
from querylift.augment.probe.targets import HttpTarget

__all__ = [
    "Case",
    "HttpTarget",
    "Prober",
    "Report",
    "Wording",
    "add_variants",
    "html_page",
    "junit_xml",
    "read_cases",
]
