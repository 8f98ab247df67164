"""How a tester's number is said, in a sentence that can be repeated without the rest."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbeval.model.text import figure, percent

# "withheld": the verdict may not use it. "doubted": another fair reading leaves more open.
# "small": shown to lie within the margin. "perhaps small": it may.
# "partial": it is sound, and does not decide.
Standing = Literal["plain", "withheld", "doubted", "small", "perhaps small", "partial"]
Days = tuple[str, str]  # the first and the last

TWICE_AS_LOW = "that of one twice as far down"

_HEDGES = {
    "withheld": ", but that counts only under an assumption that is not established",
    "doubted": ", but the log leaves more open than that range shows",
    "partial": ", which does not settle the question",
    "small": ", which is too little to matter",
    "perhaps small": ", which may be too little to matter",
}
_COUNTED = re.compile(r"\bcount\(from: ([^,()]+)[^()]*\)")


class Size(NamedTuple):
    estimate: float
    low: float
    high: float
    is_share: bool

    @property
    def direction(self) -> int:
        """0 unless the whole interval lies on one side."""
        return (self.low > 0) - (self.high < 0)

    def number(self, value: float, signed: bool = False) -> str:
        return percent(value, signed) if self.is_share else figure(value, signed)

    def range(self, signed: bool = False) -> str:
        low, high = (self.number(end, signed) for end in (self.low, self.high))
        if math.isfinite(self.low):
            return f"{low} to {high}" if math.isfinite(self.high) else f"at least {low}"
        return f"at most {high}" if math.isfinite(self.high) else "with no known limits"

    def said(self, signed: bool = False, word: str = "") -> str:
        return f"{self.number(self.estimate, signed)}{word} ({self.range(signed)})"

    @property
    def unsigned(self) -> "Size":
        flipped = Size(-self.estimate, -self.high, -self.low, self.is_share)
        return flipped if self.direction < 0 else self


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    days: Days | None = None  # those that it speaks of, where they are not the whole log's
    preface: str = ""  # a sentence that comes first, once for all that share it
    scale: Callable[[float], float] | None = None  # from the estimate to a share; it must increase
    # Said instead, where no `effect` line calls the number an effect.
    neutral: "Claim | None" = None

    def sentence(self, size: Size, standing: Standing, days: Days | None) -> str:
        if self.scale:
            estimate, low, high = map(self.scale, (size.estimate, size.low, size.high))
            size = Size(estimate, low, high, is_share=True)
        when = during(self.days or days) if not self.preface else ""
        words = self._words(size, standing, when and f", {when}")
        return _capitalised(_COUNTED.sub(r"\1", words).replace(" per row", "")) + "."

    def _words(self, size: Size, standing: Standing, when: str) -> str:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Move(Claim):
    """As in "Mens E-Mail raised spend by 118% (63% to 192%) against No E-Mail"."""

    subject: str
    metric: str
    against: str = ""
    would: bool = False  # of something that has not been tried
    bounds_only: bool = False  # the estimate says nothing that the interval doesn't

    def _words(self, size: Size, standing: Standing, when: str) -> str:
        against = f" against {self.against}" * bool(self.against) + when
        if standing == "withheld":  # nor can its interval be trusted
            seen = size.range(True) if self.bounds_only else size.number(size.estimate, True)
            return (
                f"it is not known whether {self.subject} {self._verb('change')} {self.metric}: "
                f"the log shows {seen}{against}{_hedge(standing)}"
            )
        if not size.direction and standing not in ("plain", "small"):
            seen = size.range(True) if self.bounds_only else size.said(True)
            ways = f"{self._verb('raise')} or {'lower' if self.would else 'lowered'}"
            ways = ways if size.low < 0 < size.high else self._verb("change")
            return (
                f"it is not known whether {self.subject} {ways} {self.metric}: the change is "
                f"{seen}{against}{_HEDGES['doubted'] * (standing == 'doubted')}"
            )
        shown, signed = size.unsigned, not size.direction
        verb = self._verb(("change", "raise", "lower")[size.direction], standing == "doubted")
        amount = shown.range(signed) if self.bounds_only else shown.said(signed)
        return f"{self.subject} {verb} {self.metric} by {amount}{against}{_hedge(standing)}"

    def _verb(self, verb: str, doubted: bool = False) -> str:
        if self.would:
            return f"{'might' if doubted else 'would'} {verb}"
        return "may have " * doubted + verb.removesuffix("e") + "ed"


@dataclass(frozen=True, slots=True)
class Gap(Claim):
    """As in "clicks are 28% higher (22% to 35%) than …". It names no cause."""

    what: str  # with its verb
    other: str
    ways: tuple[str, str] = ("higher", "lower")

    def _words(self, size: Size, standing: Standing, when: str) -> str:
        if size.direction:
            way = self.ways[size.direction < 0]
            said = f"{size.unsigned.said(word=f' {way}')} than {self.other}"
        else:
            ways = f"{self.ways[0].split()[0]} or {self.ways[1]}"  # as in "more or less appealing"
            said = f"not shown to be {ways} than {self.other}: the gap is {size.said(signed=True)}"
        return f"{self.what} {said}{when}{_hedge(standing)}"


@dataclass(frozen=True, slots=True)
class Plain(Claim):
    """A number between two pieces of text."""

    before: str
    after: str = ""
    signed: bool = True

    def _words(self, size: Size, standing: Standing, when: str) -> str:
        words = " ".join(filter(None, (self.before, size.said(self.signed), self.after)))
        return (
            words + when + (_hedge(standing) if standing not in ("small", "perhaps small") else "")
        )


def during(days: Days | None) -> str:
    if days is None:
        return ""
    return f"on {days[0]}" if days[0] == days[1] else f"from {days[0]} to {days[1]}"


def gain_per_halving(slope: float) -> float:
    """From a slope on -ln position, to how much more a slot has than one twice as far down."""
    return 2 ** min(slope, 30) - 1


def _hedge(standing: Standing) -> str:
    return _HEDGES.get(standing, "")


def _capitalised(text: str) -> str:
    """Unless it opens with a name such as `iOS` or `new_model`."""
    first = text.partition(" ")[0].rstrip(",")
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
