"""The result of `judge`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from kbeval.judging.attention import Attention, best_attention
from kbeval.judging.watch import Drop
from kbeval.logic.diagnosis import Explanations
from kbeval.model.errors import error
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Statement, Value
from kbeval.model.intake import Intake
from kbeval.model.rules import Clash, Given, RuleBase, absence
from kbeval.model.signatures import FLAG, NONE, TEXT, TEXTS, checked
from kbeval.model.text import join, printable
from kbeval.report.plain import plain
from kbeval.report.results import HtmlView, Result

Status = Literal["decided", "undecided", "contradicted"]
State = Literal["present", "absent", "unknown"]
# Not given again for a module.
_OF_THE_WHOLE = ("sentence", "rests_on", "conditions", "next", "changes_at_margin")


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that would decide an undecided verdict."""

    kind: Literal["data", "column", "question", "assumption"]
    conditions: tuple[str, ...]
    action: str  # what to do
    outlook: str = ""  # what would come of it
    verdict: str | None = None  # what it would give, where that can be told
    more: int | None = None  # data: about how many more units
    unit: str | None = None
    roles: tuple[str, ...] = ()  # column: the roles to bind
    statements: tuple[Statement, ...] = ()  # what has to be assumed

    @property
    def advice(self) -> str:
        return f"{self.action} {self.outlook}".strip()

    def to_dict(self) -> dict[str, object]:
        known = {
            "verdict": self.verdict,
            "more": self.more,
            "unit": self.unit,
            "roles": self.roles,
            "given": {statement.condition: statement.value for statement in self.statements},
        }
        return {
            "kind": self.kind,
            "conditions": self.conditions,
            **{key: value for key, value in known.items() if value},
            "advice": self.advice,
        }


@dataclass(frozen=True, slots=True)
class Tipping:
    """The margin at which a condition's evidence would no longer give the verdict."""

    condition: str
    margin: float
    changes_at: float


@dataclass(frozen=True, slots=True)
class Effect:
    """The verdict's main number."""

    condition: str
    metric: str
    estimate: float
    interval: tuple[float, float]
    relative: float | None = None  # 0.05 is +5%; None where there is no base to divide by
    relative_interval: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Grounds:
    """The assumptions that a verdict and its main number rest on."""

    assumed: tuple[Given, ...] = ()
    checked: tuple[str, ...] = ()  # not given: a check that found nothing stands in for each

    @classmethod
    def of_all(cls, every: Collection[Grounds]) -> Grounds:
        return cls(
            tuple(dict.fromkeys(given for each in every for given in each.assumed)),
            tuple(dict.fromkeys(name for each in every for name in each.checked)),
        )

    def to_dict(self) -> dict[str, object]:
        return {"assumed": [str(given) for given in self.assumed], "checked": self.checked}


@dataclass(frozen=True, slots=True)
class Judgement:
    """What the evidence leaves of the scenarios, for a whole log or one group in it."""

    possible: tuple[str, ...]
    conditions: Mapping[str, Evidence] = field(default_factory=dict)
    ruled_out: Mapping[str, Clash] = field(default_factory=dict)
    # scenario -> condition -> the values that its knowledge allows
    expected: Mapping[str, Mapping[str, tuple[Value, ...]]] = field(default_factory=dict)
    assumptions: tuple[Given, ...] = ()
    next: tuple[Step, ...] = ()
    tipping: tuple[Tipping, ...] = ()
    clash: Clash | None = None  # when contradicted
    effect: Effect | None = None
    observed: tuple[Given, ...] = ()
    # With causes, `possible` has those that are not absent, and `ruled_out` may have "not CAUSE".
    causes: Mapping[str, State] = field(default_factory=dict)
    explanations: Explanations = field(default_factory=Explanations)
    # Each in its own names. Its conditions are also in `conditions`, with its prefix.
    modules: Mapping[str, Judgement] = field(default_factory=dict)
    sentences: tuple[str, ...] = ()  # the answer's numbers, in words
    rests_on: Grounds = Grounds()
    idle: frozenset[str] = frozenset()  # its own conditions that only the detail shows

    @property
    def sentence(self) -> str:
        return " ".join(self.sentences)

    @property
    def own_conditions(self) -> dict[str, Evidence]:
        """Without those inside a module, but with the modules' verdicts."""
        inner = {f"{name}.{each}" for name, m in self.modules.items() for each in m.conditions}
        return {name: found for name, found in self.conditions.items() if name not in inner}

    @property
    def status(self) -> Status:
        if self.clash or not (self.possible or self.causes):
            return "contradicted"
        is_open = "unknown" in self.causes.values() if self.causes else len(self.possible) > 1
        return "undecided" if is_open else "decided"

    @property
    def scenario(self) -> str | None:
        return self.possible[0] if self.status == "decided" and not self.causes else None

    @property
    def shown(self) -> tuple[str, ...]:
        """The scenario that is decided, or the causes that are present."""
        return (self.scenario,) if self.scenario else self.causes_that_are("present")

    @property
    def decision(self) -> str | None:
        """What is decided, in words."""
        return (join(self.shown) or "no cause") if self.status == "decided" else None

    def causes_that_are(self, state: State) -> tuple[str, ...]:
        return tuple(cause for cause, own in self.causes.items() if own == state)

    def _failure(self, expect: str | None, fail_on: Collection[str]) -> str | None:
        if self.status == "contradicted":
            return "contradicts the rules"
        if not self.causes:
            if self.scenario in fail_on:
                return f"is {self.scenario}"
            missed = expect is not None and self.scenario != expect
            return f"is {self.scenario or 'undecided'}, not {expect}" if missed else None
        settled = {cause: f"{cause} present" for cause in self.shown}
        settled |= {absence(c): f"{c} absent" for c in self.causes_that_are("absent")}
        if feared := [settled[answer] for answer in fail_on if answer in settled]:
            return f"shows {join(feared)}"
        return None if expect is None or expect in settled else f"does not show `{expect}`"

    def _keys(self) -> dict[str, object]:
        modules = {
            name: {key: value for key, value in module._keys().items() if key not in _OF_THE_WHOLE}
            for name, module in self.modules.items()
        }
        smallest, complete = self.explanations
        causes = {"causes": self.causes, "explanations": smallest, "all_explanations": complete}
        return {
            "sentence": self.sentence,
            "status": self.status,
            "scenario": self.scenario,
            "possible": self.possible,
            **(causes if self.causes else {}),
            "effect": asdict(self.effect) if self.effect else None,
            "conditions": {name: found.to_dict() for name, found in self.conditions.items()},
            "assumptions": [str(given) for given in self.assumptions],
            "rests_on": self.rests_on.to_dict(),
            "observed": [str(fact) for fact in self.observed],
            "next": [step.to_dict() for step in self.next],
            "ruled_out": {name: clash.to_dict() for name, clash in self.ruled_out.items()},
            "changes_at_margin": {point.condition: point.changes_at for point in self.tipping},
            "clash": self.clash.to_dict() if self.clash else None,
            **({"modules": modules} if modules else {}),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Group(Judgement):
    """One segment, period or arm, or one crossing of them."""

    segment: str | None = None
    period: str | None = None  # its first day, in UTC
    arm: str | None = None
    rows: int = 0
    changed_from: str | None = None  # the last scenario decided in an earlier period, if another

    @property
    def key(self) -> str:
        return " / ".join(p for p in (self.segment, self.period, self.arm) if p is not None)

    def to_dict(self) -> dict[str, object]:
        parts = {"segment": self.segment, "period": self.period, "arm": self.arm}
        return {
            "key": self.key,
            **{name: part for name, part in parts.items() if part is not None},
            "rows": self.rows,
            "changed_from": self.changed_from,
            **self._keys(),
        }


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Verdict(Result, Judgement):
    """The judgement of the whole log, with what it rests on and its groups."""

    rules: RuleBase
    log: Intake
    alpha: float
    sequential: bool = False
    groups: tuple[Group, ...] = ()
    drop: Drop | None = None  # with periods
    detail: bool = False  # whether its text and its page show what played no part

    @property
    def sentence(self) -> str:
        """What it says first. With no number to quote, that is its status."""
        from kbeval.judging.views.wording import opening

        return " ".join(opening(self))

    def text_view(self) -> Iterator[str]:
        from kbeval.judging.views.text import lines

        return lines(self)

    def html_view(self) -> HtmlView:
        from kbeval.judging.views.page import view

        return view(self)

    def to_dict(self) -> dict[str, Any]:
        groups = {"groups": [group.to_dict() for group in self.groups]} if self.groups else {}
        keys: dict[str, Any] = plain(
            {
                **self._keys(),
                "caveats": self.rules.caveats,
                "rules": self.rules.name,
                "alpha": self.alpha,
                "sequential": self.sequential,
                "log": self.log.to_dict(),
                **groups,
                **({"drop": self.drop.to_dict()} if self.drop else {}),
            }
        )
        return keys

    @checked({"expect": TEXT | NONE, "fail_on": TEXTS, "fail_on_drop": FLAG})
    def failures(
        self, expect: str | None = None, fail_on: Collection[str] = (), fail_on_drop: bool = False
    ) -> list[str]:
        """Why a pipeline should stop: a contradiction or a failed gate, in any group."""
        found, fail_on = [], [fail_on] if isinstance(fail_on, str) else fail_on
        whole = "the log" if self.log.sources else "the case"
        for key, part in self._parts():
            place = whole if key is None else f"`{printable(key)}`"
            if failure := part._failure(expect, fail_on):
                found.append(f"Failed: {place} {failure}.")
        if fail_on_drop:
            if self.drop is None:
                raise error(
                    "bad-option", "`fail_on_drop` needs periods", hint="Judge with `every`."
                )
            found += [
                f"Failed: a drop in the period from {self.drop.period}. {change}."
                for change in self.drop.falls
            ]
        return found

    def attention(self) -> Attention:
        """The curve from the best source, and what that assumes."""
        return best_attention(self)

    def _parts(self) -> list[tuple[str | None, Judgement]]:
        return [(None, self), *((group.key, group) for group in self.groups)]

    def to_rows(self) -> list[dict[str, Any]]:
        """One row for each condition, of the whole log and then of each group."""
        return [
            {
                **({"group": key} if self.groups else {}),
                "status": part.status,
                "scenario": part.scenario,
                **({"present": part.shown} if part.causes else {}),
                "condition": name,
                "values": found.values,
                "estimate": found.estimate,
                "low": found.interval[0] if found.interval else None,
                "high": found.interval[1] if found.interval else None,
                "margin": found.margin,
                "reason": found.reason or None,
            }
            for key, part in self._parts()
            for name, found in part.conditions.items()
        ]
