"""The roles that several rule bases share."""

from kbeval.drafting import vocabulary as words
from kbeval.drafting.columns import Profile, named
from kbeval.drafting.plan import Plan

_EPOCH_2001 = 1e9


def times(columns: list[Profile]) -> list[Profile]:
    """One that is missing in many rows, such as the time of a click, is not the row's time."""
    full = [
        column for column in columns if (column.codes < 0).mean() < 0.02 and column.distinct > 1
    ]
    typed = [column for column in full if column.field.type == "time"]
    epochs = [c for c in named(full, words.TIME) if c.is_numeric and c.bounds[0] >= _EPOCH_2001]
    return [*named(typed, words.TIME), *epochs, *typed]


def bind_time(plan: Plan) -> None:
    plan.bind("time", times(plan.free), "When it happened. --every splits the log by it.")


def users(columns: list[Profile]) -> list[Profile]:
    """A session is the next best thing to a user. `account_type` and the like are neither."""
    labels = [c for c in columns if c.can_label and (c.named_as_id or c.distinct > 20)]
    return [*named(labels, words.USER), *named(labels, words.SESSION)]
