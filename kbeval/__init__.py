"""Judge a recommender or ranker from its logs and from rules that say what you know."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbeval.api import check, compare, draft, iter_sets, judge, load, plan, solve
    from kbeval.comparing.comparison import Comparison
    from kbeval.data.field import Field
    from kbeval.data.planner.log import Log
    from kbeval.judging.verdict import Verdict
    from kbeval.model.errors import KbevalError
    from kbeval.model.roles import Kind
    from kbeval.model.rules import RuleBase
    from kbeval.model.specs import Amount, Parameter
    from kbeval.report.html import write_report
    from kbeval.stats.estimates import Estimate
    from kbeval.testers.base.custom import mean, sample, tester
    from kbeval.testers.base.measurement import Measurement, Unmeasurable

# Imported on first use, so that `kbeval solve` never loads the data stack.
_HOMES = {
    "api": "check compare draft iter_sets judge load plan solve",
    "comparing.comparison": "Comparison",
    "data.field": "Field",
    "data.planner.log": "Log",
    "judging.verdict": "Verdict",
    "model.errors": "KbevalError",
    "model.roles": "Kind",
    "model.rules": "RuleBase",
    "model.specs": "Amount Parameter",
    "report.html": "write_report",
    "stats.estimates": "Estimate",
    "testers.base.custom": "mean sample tester",
    "testers.base.measurement": "Measurement Unmeasurable",
}

__all__ = [
    "Amount",
    "Comparison",
    "Estimate",
    "Field",
    "KbevalError",
    "Kind",
    "Log",
    "Measurement",
    "Parameter",
    "RuleBase",
    "Unmeasurable",
    "Verdict",
    "check",
    "compare",
    "draft",
    "iter_sets",
    "judge",
    "load",
    "mean",
    "plan",
    "sample",
    "solve",
    "tester",
    "write_report",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"kbeval.{home}"), name)
    raise AttributeError(f"module 'kbeval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
