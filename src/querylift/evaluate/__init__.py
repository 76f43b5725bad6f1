"""Whether a rewriter pays for itself on your data, which set-up to ship, and what a log says is worth trying.

from querylift.evaluate import evaluate

report = evaluate("handbook")
print(report.measures["Hit@5"].mean, report.passed)
"""

from querylift.evaluate.data import read_data
from querylift.evaluate.evaluation import evaluate
from querylift.evaluate.profiling import Profile, profile
from querylift.evaluate.report import Report
from querylift.evaluate.running import Runner
from querylift.evaluate.tuning import Tuning, tune

__all__ = ["Profile", "Report", "Runner", "Tuning", "evaluate", "profile", "read_data", "tune"]
