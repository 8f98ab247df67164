"""The draft for a log of shown lists."""

from dataclasses import replace

from kbeval.drafting.attributes import sort_attributes
from kbeval.drafting.columns import Profile, named, varies_within
from kbeval.drafting.common import bind_time, users
from kbeval.drafting.lists import doubt_position
from kbeval.drafting.outcomes import MOST_LABELS, Outcome, choose_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.rankers import bind_rankers
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell

_OTHER_USES = (
    'If the log holds no lists: for arms, or a before and an after, include "experiment" instead; '
    "for a stream of clicks, see `kbeval compare`."
)


def plan_ranking(plan: Plan) -> None:
    """`position` and `list` are bound already, where they were found."""
    plan.purpose = "Are the most appealing items shown at the top?"
    plan.require("position", "the place in the list, lowest on top")
    doubt_position(plan)
    list_id = plan.column("list")
    plan.bind("item", _items(plan.free, list_id), "What was shown.")
    groups = [group for group in (list_id, plan.column("item")) if group and group.recurs]
    outcomes = choose_outcome(plan, lambda outcome: _merit(outcome, groups))
    if outcomes and outcomes[0].meaning is words.LOSS:
        guess = plan.guesses["outcome"]
        avoided = (
            f"(not {guess.expression})" if guess.expression else f"({spell(*guess.columns)} = 0)"
        )
        reason = "What users did, turned round: more must be better."
        plan.guesses["outcome"] = replace(guess, expression=avoided, reason=reason)
    if list_id is None:
        plan.require("list", "the id of one shown list (without it, little can be decided)")
    plan.bind("user", users(plan.free), "Who saw it. Intervals allow for repeat visitors.")
    bind_time(plan)
    per_list = [c for c in plan.free if 1 < c.distinct <= MOST_LABELS]
    per_list = [c for c in per_list if not (list_id and varies_within(c, list_id))]
    _bind_shuffled(plan, per_list)
    surfaces = [c for c in named(per_list, words.SURFACE) if c in plan.free and c.can_label]
    plan.bind("surface", surfaces, "Where it was shown. Each has its own position bias.")
    if bind_rankers(plan):
        plan.rule_base, plan.purpose = "candidate", "Would the candidate's order do better?"
        if "score" not in plan.guesses and "shuffled" not in plan.guesses:
            plan.require("score", "the live ranker's score (without it, little can be decided)")
        return
    sort_attributes(plan, outcomes[:1] + [o for o in outcomes[1:] if _of_row(o, groups)])
    comment = (
        "If `product` holds all that the ranker uses, or its score, this lets kbeval decide more."
    )
    plan.remarks.append(Remark(comment, "# given complete_log"))
    if "position" not in plan.guesses:
        plan.remarks.append(Remark(_OTHER_USES))


def _of_row(outcome: Outcome, groups: list[Profile]) -> bool:
    """One that is fixed for a list or an item, such as `is_paid`, is not what a user did."""
    return all(varies_within(outcome.column, group) for group in groups)


def _merit(outcome: Outcome, groups: list[Profile]) -> tuple[float, ...]:
    """The commonest yes-or-no outcome decides with the fewest lists."""
    return (
        _of_row(outcome, groups),
        outcome.meaning is not words.LOSS,
        outcome.is_yes_no and outcome.meaning is not words.MONEY,
        outcome.meaning.fit(outcome.column.words),
        outcome.share if outcome.share < 0.9 else 0,
    )


def _items(columns: list[Profile], list_id: Profile | None) -> list[Profile]:
    labels = [c for c in columns if c.can_label and not (list_id and not varies_within(c, list_id))]
    by_name = [c for c in named(labels, words.ITEM) if not c.words & {"type", "count", "num", "n"}]
    by_name.sort(key=lambda column: (not column.named_as_id, -column.distinct))
    # Any other id that varies within lists and comes up again in other lists.
    recurring = [c for c in labels if c.named_as_id and c.recurs]
    return by_name or (sorted(recurring, key=lambda column: -column.distinct) if list_id else [])


def _bind_shuffled(plan: Plan, columns: list[Profile]) -> None:
    reason = (
        "Marks the lists that were shown in random order. Remove it if it means something else."
    )
    flags = [column for column in named(columns, words.SHUFFLED) if column.is_flag]
    plan.bind("shuffled", flags, reason)
    for column in columns:
        for level in column.levels if column.is_text else ():
            if words.SHUFFLED.fit(words.words_of(level) - {"order", "uniform"}) == 2:
                plan.bind("shuffled", [column], reason, f"({spell(column.name)} = {quote(level)})")
