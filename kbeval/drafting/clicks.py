"""The draft for a stream of clicks, where each row is a visit to an item."""

from kbeval.drafting.columns import named
from kbeval.drafting.common import times
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words


def plan_clickstream(plan: Plan) -> bool:
    """False, with the plan untouched, unless it has the three roles and nothing like an outcome."""
    labels = sorted((c for c in plan.free if c.can_label), key=lambda c: not c.named_as_id)
    found = {
        "session": (named(labels, words.SESSION), "One visit."),
        "item": (named(labels, words.ITEM), "What was clicked."),
        "time": (times(plan.free), "When. It orders the clicks of a session."),
    }
    if not all(candidates for candidates, _ in found.values()):
        return False
    if any(column.is_flag or as_outcome(column) for column in plan.free):
        return False
    plan.rule_base = "clickstream"
    plan.purpose = "Is this click log fit to train and score recommenders on as it stands?"
    for role, (candidates, reason) in found.items():
        plan.bind(role, candidates, reason)
    plan.bind("user", named(labels, words.USER), "Who clicked.")
    sources = [column for column in plan.free if column.words - {"click"} == {"source"}]
    plan.bind("source", sources, "Where the click came from.")
    plan.remarks.append(Remark("To score recommenders on this log, see `kbeval compare`."))
    return True
