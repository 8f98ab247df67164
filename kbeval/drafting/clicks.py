"""The draft for a stream of clicks, where each row is a visit to an item."""

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.common import DAY, are_dates, times
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell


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
    _bind_offset(plan, found["time"][0][0])
    for role, (candidates, reason) in found.items():
        plan.bind(role, candidates, reason)
    plan.bind("user", named(labels, words.USER), "Who clicked.")
    sources = [column for column in plan.free if column.words - {"click"} == {"source"}]
    plan.bind("source", sources, "Where the click came from.")
    plan.remarks.append(
        Remark("To score recommenders on this log, give this file to `kbeval compare --rules`.")
    )
    return True


def _bind_offset(plan: Plan, day: Profile) -> None:
    """Dates alone can't order a session's clicks, but a count of seconds beside them can."""
    offsets = [c for c in named(plan.free, words.OFFSET) if c.is_numeric and c is not day]
    if not offsets or day.field.type != "time" or not are_dates(day):
        return
    is_seconds = offsets[0].bounds[1] <= DAY and not offsets[0].words & {"ms", "millis"}
    unit, size = ("seconds", DAY) if is_seconds else ("milliseconds", 1000 * DAY)
    reason = f"When: the day, and {unit} into it or into the session. It orders the clicks."
    expression = f"({spell(day.name)} + {spell(offsets[0].name)} / {size:_})"
    plan.bind("time", [day], reason, expression)
    plan.left_out[offsets[0].name] = "part of the time"
