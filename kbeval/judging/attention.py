"""The best attention curve that a verdict holds, for use in training."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from kbeval.model.errors import error
from kbeval.model.evidence import Evidence

if TYPE_CHECKING:
    from kbeval.judging.verdict import Verdict


class Attention(NamedTuple):
    rows: list[dict[str, Any]]  # position, attention, lower, upper, and surface if it is bound
    assumes: str


def best_attention(verdict: Verdict) -> Attention:
    """The headline's. Failing that, one from repeats, whose assumption the log can't vouch for."""
    parts = [verdict, *(g for g in verdict.groups if g.segment is None and g.period is None)]
    found = [part.conditions[part.effect.condition] for part in parts if part.effect]
    found += [e for part in parts for e in part.conditions.values() if _from_repeats(e)]
    for evidence in found:
        details: Any = evidence.details
        if "attention" in details:
            return Attention(details["attention"], details["assumes"])
    raise error(
        "no-attention",
        "this log gives no attention curve that can be trusted",
        hint="It takes `score` or `shuffled` with `list`, or `query` with `item`. The rule base"
        " `attention` needs nothing more. Where they are bound, the verdict says why.",
    )


def _from_repeats(evidence: Evidence) -> bool:
    return evidence.details.get("source") == "repeats"
