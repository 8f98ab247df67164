from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, column, number
from kbeval.model.errors import KbevalError, error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.origins import LONGEST_VISIT, Origin, classify
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count
from kbeval.stats.estimates import FEWEST_CLUSTERS, Estimate, rare_error
from kbeval.testers.base import metrics
from kbeval.testers.base.claims import Plain
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import USER, Tester, optional, percentage, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

# So few prompted clicks, or none, say little of how they cluster. Each unit then counts once.
_FEW_UNITS = 100
_PANELS = {"link": "a link", "list": "the live list"}


class Prompted(Tester):
    """Do more than a tolerated share of clicks follow a link, or the live list?

    It is Table 1 of Chen et al.
    """

    values = BOOLEAN
    via: str = required(Kind.WORD, "what prompts the click", choices=tuple(_PANELS))
    source: Field = required(Kind.LABEL, "where the click came from")
    session: Field = required(Kind.LABEL, "the visit that the click is part of")
    item: Field = required(Kind.LABEL, "the item that was clicked")
    time: Field = required(Kind.TIME, "when the click was made")
    user: Field | None = USER
    tolerance: Amount = percentage(1, "the largest harmless share")
    link_sources: str | None = optional(
        Kind.WORD, "the sources that mean a link, with commas between"
    )
    list_sources: str | None = optional(Kind.WORD, "the sources that mean the live list, likewise")

    sources: list[float | str]  # the values that mean `via`

    def indispensable(self) -> list[Field | None]:
        return [self.session, self.item, self.time]

    def survey(self) -> Mapping[str, Totals]:
        if not 0 < self.tolerance.value < 1:
            message = f"a tolerance of {self.tolerance} is not a share"
            raise error("bad-setting", message, hint="Write it as 1% or 0.01.")
        return {"sources": metrics.labels(self.source)}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        links, lists = (w.split(",") if w else [] for w in (self.link_sources, self.list_sources))
        try:
            labels = metrics.read_labels(surveyed["sources"], self.source)
            origins = classify(labels, links, lists, "`set link_sources` and `set list_sources`")
        except KbevalError as cause:
            (problem,) = cause.problems
            raise Unmeasurable(f"{problem.message}. {problem.hint}".rstrip(".")) from cause
        if not any(origins.values()) and "spontaneous" not in map(str.casefold, labels):
            reason = f"`{self.source.label}` calls no click `link`, `list` or `spontaneous`"
            raise Unmeasurable(reason)
        own = [labels[label] for label in labels if origins[label] == Origin[self.via.upper()]]
        return {None: self.replaced(sources=own)}

    def needs(self) -> Mapping[str, Need]:
        # As in `compare`, a session's first click and a repeat of the open item are not steps.
        item = column(self.item)
        page = item.previous(self.session, (self.time, self.item, self.source))
        prompted = number(column(self.source).place(self.sources) > -1)
        steps = ONE.total()
        capped = steps > LONGEST_VISIT
        counted = steps - (steps - LONGEST_VISIT).only(capped)
        sums = {"prompted": prompted.total() * (counted / steps), "steps": counted}
        ids = self.user, self.session
        long = {"capped": number(capped)}
        return {"steps": Totals(long, moments=sums, unit=ids, where=page.differs(item))}

    def measure(self, got: Answers) -> Measurement:
        unit, size = "user" if self.user else "session", int(got["steps"].units.sum())
        if size < FEWEST_CLUSTERS:
            reason = f"it takes {FEWEST_CLUSTERS} {unit}s with two items, and there are {size}"
            raise Unmeasurable(reason, too_few=True)
        units = got["steps"].moments()
        found = (units["prompted"] / units["steps"]).estimate()
        share, spread = found.value, found.error
        if (rarer := min(share, 1 - share) * size) < _FEW_UNITS:
            spread = max(spread, rare_error(max(rarer, 0), size))
        summary = f"{share:.1%} of the clicks made on an item's page follow {_PANELS[self.via]}."
        if capped := int(got["steps"]["capped"].sum()):
            summary += f" The weight of {count(capped, unit)} is capped at {LONGEST_VISIT:,} steps."
        return Measurement(
            Estimate(share, spread, size, back=lambda share: min(max(share, 0.0), 1.0)),
            self.tolerance.value,
            values=(True, False, False),
            unit=unit,
            summary=summary,
            claim=Plain(
                "",
                f"of the clicks made on an item's page follow {_PANELS[self.via]}",
                signed=False,
                scale=float,
            ),
        )
