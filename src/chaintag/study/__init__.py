"""The CRF against the structured SVM: what is run, what it shows, and what follows from that."""

from chaintag.study.experiments import conduct
from chaintag.study.journal import Journal
from chaintag.study.material import Material, gather
from chaintag.study.plan import Plan, Run
from chaintag.study.results import Results
from chaintag.study.run_result import RunResult

__all__ = ["Journal", "Material", "Plan", "Results", "Run", "RunResult", "conduct", "gather"]
