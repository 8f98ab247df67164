"""What the testers of a mean or a ratio share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from unicodedata import normalize

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, column
from kbeval.model.errors import error
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.tester import optional, required

if TYPE_CHECKING:
    from kbeval.data.answers import Cells

OF = required(Kind.OUTCOME, "what to measure: yes/no, a count or an amount")
PER = optional(Kind.OUTCOME, "what to divide its total by, such as impressions")
EVERY = optional(Kind.WORD, "the period", choices=("hour", "day", "week", "month"), default="day")
MOST_LABELS = 100


def residual(top: Term, bottom: Term) -> Term:
    """A unit's total less its share at the overall ratio, which no large offset can swamp."""
    top, bottom = top.total(), bottom.total()
    return top - top.overall() / bottom.overall() * bottom


def ratio(top: Term, bottom: Term, ids: tuple[Field | None, ...]) -> Totals:
    """What `read_ratio` takes."""
    sums = {"top": top.total(), "bottom": bottom.total()}
    return Totals(sums, moments={"residual": residual(top, bottom)}, unit=ids)


def read_ratio(cells: Cells) -> Estimate:
    top, bottom = cells.sum("top"), cells.sum("bottom")
    if not bottom > 0:
        raise Unmeasurable("there is nothing to divide by: the denominator's total is not above 0")
    units = cells.moments()
    found = (units["residual"] * (units.units / bottom)).estimate()
    flat = found.error <= 1e-15 * abs(top / bottom)  # no more than the last digit of the ratio
    return Estimate(top / bottom, 0.0 if flat else found.error, found.units)


def labels(field: Field, **sums: Term) -> Totals:
    """A survey of a field with a few values, for `read_labels`."""
    value = column(field)
    return Totals(sums, by={"label": value}, where=value.known(), most=MOST_LABELS)


def read_labels(cells: Cells, field: Field) -> dict[str, float | str]:
    """Each value under its text, in order."""
    if not cells.complete:
        message = f"`{field.label}` has more than {MOST_LABELS} different values"
        raise error("too-many-labels", message, hint="Bind a column that names a few.")
    values = cells["label"].tolist()
    texts = [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values]
    _refuse_two_spellings(field, texts)
    return dict(zip(texts, values, strict=True))


def margin_of(margin: Amount, reference: float) -> float:
    """A percentage is a share of the reference, and a plain number stands as it is."""
    return margin.value * abs(reference) if margin.percent else margin.value


def metric_name(of: Field, per: Field | None) -> str:
    return f"{of.label} per {per.label}" if per else of.label


def unit_name(user: Field | None, list_: Field | None) -> str:
    """What an interval that is clustered by these counts as independent."""
    return "user" if user else "list" if list_ else "row"


def refuse_id(per: Field | None, *ids: Field | None) -> None:
    """`per: user` reads well, but would divide by the sum of the ids."""
    if per and any(field and field.label == per.label for field in ids):
        hint = "`per` is a number to divide by, such as impressions."
        raise error("id-as-number", f"`{per.label}` is an id, so it cannot be added up", hint=hint)


def _refuse_two_spellings(field: Field, texts: Sequence[str]) -> None:
    """`Control` beside `control` would split an arm in two."""
    spellings: dict[str, str] = {}
    for text in texts:
        first = spellings.setdefault(normalize("NFKC", text).casefold().strip(" ."), text)
        if first != text:
            message = f"`{field.label}` holds both `{first}` and `{text}`"
            hint = "They look like one label written in two ways. Make them equal, or rename one."
            raise error("unclear-value", message, hint=hint)


def relative(effect: Estimate, mean: float, base: float) -> Estimate | None:
    """The error may lie in either mean, so each end is the further of the two readings."""

    def back(value: float) -> float:
        moved = mean - value
        other = value / abs(moved) if moved * base > 0 else math.copysign(math.inf, base)
        return (max if value > effect.value else min)(value / abs(base), other)

    return replace(effect, back=back) if base else None
