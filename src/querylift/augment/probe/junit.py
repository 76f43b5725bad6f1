"""A report as JUnit XML: a suite for each kind of variant, and a test for each wording."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from querylift.augment.probe.report import FORMAT, Report
from querylift.augment.probe.results import Attempt, Probed

# XML 1.0 has no way to write these, not even as character references.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: Report) -> str:
    """A wrong answer is a failure, and no verdict an error. A variant of a wrong original is skipped."""
    suites: dict[str, list[Element]] = defaultdict(list)
    for one in report.questions:
        suites["original"].append(_test(one, one.original, one.case.id))
        for number, variant in enumerate(one.variants, 1):
            suites[variant.wording.kind].append(_test(one, variant, f"{one.case.id}-{number}"))
    overall = Element("testcase", classname="probe.run", name="the run passes", time="0")
    if not report.passed:
        SubElement(overall, "failure", type="run", message=report.conclusion)
    suites["run"].append(overall)

    root = Element("testsuites", _counts([test for tests in suites.values() for test in tests]), name="querylift probe")
    for kind, tests in suites.items():
        skipped = sum(test.find("skipped") is not None for test in tests)
        suite = SubElement(root, "testsuite", {"name": f"probe.{kind}", **_counts(tests), "skipped": str(skipped)})
        properties = SubElement(suite, "properties")
        SubElement(properties, "property", name="format", value=str(FORMAT))
        SubElement(properties, "property", name="target", value=report.target)
        suite.extend(tests)
    indent(root)
    xml = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def _test(one: Probed, attempt: Attempt, number: str) -> Element:
    wording = attempt.wording
    name, seconds = f"{number}: {wording.query[:200]}", f"{attempt.ms / 1000:.3f}"
    test = Element("testcase", classname=f"probe.{wording.kind}", name=name, time=seconds)
    if attempt is not one.original and one.standing(attempt) == "original_wrong":
        SubElement(test, "skipped", message="Its original was answered wrongly.")
    elif attempt.outcome != "right":
        problem = SubElement(test, "failure" if attempt.judged else "error", type=attempt.outcome)
        problem.set("message", attempt.reason)
        shown = [attempt] if attempt is one.original else [attempt, one.original]
        problem.text = "\n".join(f"{a.wording.kind}: {a.wording.query}\nreply: {a.reply}" for a in shown)
    return test


def _counts(tests: list[Element]) -> dict[str, str]:
    return {
        "tests": str(len(tests)),
        "failures": str(sum(test.find("failure") is not None for test in tests)),
        "errors": str(sum(test.find("error") is not None for test in tests)),
        "time": f"{sum(float(test.attrib['time']) for test in tests):.3f}",
    }
