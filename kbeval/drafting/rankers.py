"""Finds the live ranker's score, which the order follows, and any candidate's beside it."""

import numpy as np

from kbeval.drafting.columns import Profile, named, varies_within
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.result import Guess
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.model.text import join
from kbeval.stats.arrays import Codes

_FOLLOWS = 0.8  # of neighbours are in its order; adverts and a shuffled slice break some
_SAME_ITEMS = 2  # lists a query, on average, for its items to be met in several slots


def bind_rankers(plan: Plan) -> bool:
    """Whether the log has a candidate. `position` and `list` are bound, where they were found."""
    position, list_id = plan.column("position"), plan.column("list")
    if not position or not list_id:
        return False
    _bind_query(plan, list_id)
    numbers = [c for c in plan.free if c.is_numeric and c.distinct > 2]
    numbers = [c for c in numbers if not c.named_as_id and varies_within(c, list_id)]
    order = np.lexsort((position.codes, list_id.codes))
    together = np.diff(list_id.codes[order]) == 0
    pairs = order[:-1][together], order[1:][together]
    scores = [c for c in numbers if c.distinct > 2 * position.distinct]
    falling = {c: _falling(c, *pairs) for c in scores}
    # Of two that the order follows, one that is named as a candidate only resembles the other.
    followed = [c for c in scores if falling[c] > _FOLLOWS]
    live = min(followed, key=lambda c: (-falling[c], _is_candidate(c), c.name), default=None)
    if live and not (_is_candidate(live) and falling[live] < 1):
        reason = "The live ranker's score: the order follows it. Its near ties show attention."
        plan.bind("score", [live], reason)
    others = [c for c in numbers if c is not plan.column("score")]
    placed = [c for c in others if _is_candidate(c) and c.is_whole and c.words & words.SLOT_WORDS]
    scored = [c for c in others if _is_candidate(c) and c not in placed and _may_be_score(c)]
    for role, found, what in (
        ("candidate", scored, "score, highest first"),
        ("candidate_position", placed, "slot for the row"),
    ):
        if found:
            reason = f"Another ranker's {what}. It must not have been trained on these lists."
            plan.guesses[role] = Guess(role, tuple(column.name for column in found), reason)
    maybe = [spell(c.name) for c in plan.free if c in scores and c.words & words.SCORE]
    if maybe and "score" in plan.guesses and not (scored or placed):
        comment = f"If {join(maybe[:3], 'or')} is another ranker's score, ask if it would do better"
        plan.remarks.append(Remark(f'{comment}: include "candidate", and bind it as `candidate`.'))
    return bool(scored or placed)


def _falling(column: Profile, upper: Codes, lower: Codes) -> float:
    gaps = column.values[upper] - column.values[lower]
    return int((gaps > 0).sum()) / max(int((abs(gaps) > 0).sum()), 1)


def _is_candidate(column: Profile) -> bool:
    return bool(column.words & words.CANDIDATE)


def _may_be_score(column: Profile) -> bool:
    """`new_price` is none."""
    return bool(column.words & words.SCORE) or column.words <= words.CANDIDATE | words.RANKER


def _bind_query(plan: Plan, list_id: Profile) -> None:
    asked = [c for c in named(plan.free, words.QUERY) if c.words - {"user", "text", "string"}]
    asked = [c for c in asked if c.can_label and not varies_within(c, list_id)]
    recurring = [c for c in asked if 1 < c.distinct < list_id.distinct / _SAME_ITEMS]
    if "item" in plan.guesses:
        plan.bind("query", recurring, "What was asked. Its items' moves may show attention.")
