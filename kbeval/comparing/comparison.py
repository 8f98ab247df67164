"""The result of `compare`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from kbeval.model.intake import Intake
from kbeval.model.text import join
from kbeval.report.plain import plain
from kbeval.report.results import HtmlView, Result

# The test clicks that a hit rate is taken over: every one; those on an item that the page did not
# show; and the spontaneous ones, logged or estimated.
Measure = Literal["all", "unexposed", "corrected"]
MEASURES: tuple[Measure, ...] = ("all", "unexposed", "corrected")
# How `corrected` was found: from a logged source, by filling in the shown pairs, or not at all.
Correction = Literal["logged", "estimated", "none"]


@dataclass(frozen=True, slots=True)
class Rate:
    """A fraction, or a difference of two, with its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Score:
    """One model, trained one way. A measure that the log cannot give has no entry."""

    name: str  # a built-in trained on train-sel is "MC/train-sel"
    training: Literal["all", "sel", "file", "live"]
    hit_rate: Mapping[Measure, Rate]
    gap: Mapping[Measure, Rate]  # this model minus that measure's leader, paired by session
    coverage: float  # of the catalogue, that it recommends anywhere
    unanswered: float  # of the test clicks, made on a page for which it has no list
    links_learned: float | None = None  # of the links, that it recommends on the same page
    list_learned: float | None = None  # likewise of the live lists
    filled_in: float | None = None  # of an estimated `corrected`, that is not observed
    doubt: str = ""  # why its `corrected` can't be relied on

    def to_dict(self) -> dict[str, object]:
        rates, gaps = self.hit_rate, self.gap
        return {
            "training": self.training,
            "hit_rate": {m: rates[m].value if m in rates else None for m in MEASURES},
            "interval": {m: (rate.low, rate.high) for m, rate in rates.items()},
            "gap_to_leader": {
                m: {"estimate": gap.value, "interval": (gap.low, gap.high)}
                for m, gap in gaps.items()
            },
            "coverage": self.coverage,
            "unanswered": self.unanswered,
            "links_learned": self.links_learned,
            "list_learned": self.list_learned,
            "filled_in": self.filled_in,
            "reliable": "corrected" in rates and not self.doubt,
            "doubt": self.doubt or None,
        }


@dataclass(frozen=True, slots=True)
class Winner:
    model: str  # the highest hit rate
    rivals: tuple[str, ...] = ()  # the models that it is not shown to beat


@dataclass(frozen=True, slots=True)
class Shares:
    """The clicks that follow what their page showed (Chen et al., Table 1). None when unknown."""

    link: float | None = None
    list: float | None = None
    either: float | None = None


@dataclass(frozen=True, slots=True)
class Counts:
    """A step is a click that follows a click on another item in its session."""

    clicks: int
    sessions: int
    items: int
    train_steps: int
    test_steps: int
    test_sessions: int
    one_click_sessions: int  # they hold no step
    repeats: int  # clicks on the item already open, merged into the first
    tied_steps: int  # left out, since equal times hide their order
    unseen_steps: int  # test steps from or to an item that training lacks
    capped_sessions: int  # they have more items than a shopper sees
    capped_clicks: int  # left out of those


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Comparison(Result):
    models: tuple[Score, ...]  # best first, by `measure`
    winners: Mapping[Measure, Winner]
    correction: Correction
    shares: Shares
    counts: Counts
    split: str  # the first instant of the test period, in ISO form
    top: int  # the length of a list
    alpha: float
    log: Intake
    files: Mapping[str, Intake] = field(default_factory=dict)  # the other inputs, by their use
    cautions: tuple[str, ...] = ()  # where the figures can't be relied on
    notes: tuple[str, ...] = ()  # what was merged, left out or not run

    @property
    def measure(self) -> Measure:
        """The fairest one that the log gives."""
        return "all" if self.correction == "none" else "corrected"

    @property
    def winner_changes(self) -> bool | None:
        if len(self.winners) == 1:
            return None
        return len({winner.model for winner in self.winners.values()}) > 1

    @property
    def headline(self) -> str:
        winner = self.winners[self.measure]
        basis = "on all clicks, uncorrected" if self.measure == "all" else "on spontaneous clicks"
        if len(self.models) == 1:
            return f"{winner.model} is the only model, scored {basis}."
        if winner.rivals:
            rivals = join(winner.rivals, "or")
            return f"No clear winner {basis}: {winner.model} leads, but may not beat {rivals}."
        return f"{winner.model} is best {basis}."

    def text_view(self) -> Iterator[str]:
        from kbeval.comparing.views.text import lines

        return lines(self)

    def html_view(self) -> HtmlView:
        from kbeval.comparing.views.page import view

        return view(self)

    def to_dict(self) -> dict[str, Any]:
        keys: dict[str, Any] = plain(
            {
                "summary": self.headline,
                "correction": self.correction,
                "winner": {m: asdict(winner) for m, winner in self.winners.items()},
                "winner_changes": self.winner_changes,
                "models": {score.name: score.to_dict() for score in self.models},
                "follow": asdict(self.shares),
                "cautions": self.cautions,
                "notes": self.notes,
                "counts": asdict(self.counts),
                "split": self.split,
                "top": self.top,
                "alpha": self.alpha,
                "log": self.log.to_dict(),
                "files": {use: intake.to_dict() for use, intake in self.files.items()},
            }
        )
        return keys

    def to_rows(self) -> list[dict[str, Any]]:
        """One row for each model and measure."""
        return [
            {
                "model": score.name,
                "training": score.training,
                "measure": measure,
                "hit_rate": rate.value,
                "low": rate.low,
                "high": rate.high,
                "gap_to_leader": score.gap[measure].value,
                "coverage": score.coverage,
                "links_learned": score.links_learned,
                "list_learned": score.list_learned,
            }
            for score in self.models
            for measure, rate in score.hit_rate.items()
        ]
