"""What is asked of a candidate's column, and said of it."""

import numpy as np

from kbeval.data.answers import Swept
from kbeval.data.field import Field
from kbeval.model.errors import error
from kbeval.model.quoting import spell
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.stats.reordering import Moves
from kbeval.testers.attention.sources import require_one_showing, total
from kbeval.testers.base.measurement import Unmeasurable

_NEARLY_ALL = 0.99
_WORTH_A_NOTE = 0.01


def moves_of(moved: Swept, candidate: Field, sign: int) -> dict[str, Moves]:
    """Refuses positions bound as scores, and the reverse, since that turns the verdict over."""
    require_one_showing(total(moved, "clashes"), total(moved, "rows"))
    name, (down, _, up) = spell(candidate.label), total(moved, "steps")
    if sign < 0 and total(moved, "fractions"):
        message = f"`{candidate.label}` has fractions, so it is a score and not a position"
        raise error("not-a-position", message, hint=f"Bind it so: column candidate = {name}")
    counts = total(moved, "counting") > _NEARLY_ALL * total(moved, "lists")
    if sign > 0 and counts and up > down and not total(moved, "fractions"):
        raise error(
            "not-a-score",
            f"`{candidate.label}` counts down each list, so it looks like a position",
            hint=f"If 1 is the top: column candidate_position = {name}. If the highest is:"
            f" column candidate_position = (0 - {name})",
        )
    moves = {n: Moves(own["outcomes"], own["events"]) for n, own in moved.items()}
    users = sum(own.events.sum(axis=(1, 2)) for own in moves.values())
    if np.count_nonzero(users) < FEWEST_CLUSTERS:
        reason = f"too few users took something from a list that has `{candidate.label}`"
        raise Unmeasurable(reason, too_few=bool(total(moved, "lists")))
    return moves


def coverage_notes(moved: Swept, lists: Swept, candidate: Field) -> tuple[str, ...]:
    steps = total(moved, "steps")
    shares = {
        f"of lists have no `{candidate.label}`, and were left out": 1
        - total(moved, "lists") / total(lists, "lists"),
        f"of rows have no `{candidate.label}`, and stay in their slots": total(moved, "unscored")
        / total(moved, "rows"),
        f"of neighbours tie in `{candidate.label}`, and keep their live order": steps[1]
        / max(steps.sum(), 1),
    }
    return tuple(f"{share:.0%} {what}." for what, share in shares.items() if share > _WORTH_A_NOTE)
