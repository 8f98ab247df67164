"""Tells the control arm from the others. A wrong guess would reverse the verdict, so it asks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbeval.data.field import Field
from kbeval.data.terms import Term, column
from kbeval.model import vocabulary
from kbeval.model.errors import error, suggest
from kbeval.testers.base.measurement import Unmeasurable


class Arms(NamedTuple):
    """All the arms of a log, and the two that are compared."""

    field: Field
    values: Mapping[str, float | str]  # by their text, in order
    control: str | None  # None where every row is treated
    treatment: str
    ignored: tuple[str, ...] = ()

    @property
    def pair(self) -> tuple[str, str]:
        if self.control is None:
            raise Unmeasurable(f"`{self.field.label}` names only one arm, so there is no control")
        return self.control, self.treatment

    @property
    def place(self) -> Term:
        """The index of a row's arm."""
        return column(self.field).place(list(self.values.values()))

    def place_of(self, arm: str | None) -> int:
        return list(self.values).index(str(arm))

    def spelt(self, arm: str | None) -> str:
        """For a sentence, where a bare number would be taken for a figure."""
        return str(arm) if self.field.type == "text" else f"{self.field.label} = {arm}"

    def holds(self, arm: str) -> Term:
        return column(self.field).equals(self.values[arm])


def find_arms(
    field: Field,
    values: Mapping[str, float | str],
    control: str | None,
    treatment: str | None,
    ignored: str | None,
    filtered: bool,
) -> list[Arms]:
    """One for each arm that is to be judged."""
    words = {word.strip() for word in (ignored or "").split(",")}
    strays = tuple(label for label in values if label in words)
    labels = [label for label in values if label not in words]
    if not labels:
        raise Unmeasurable(f"every arm of `{field.label}` is ignored")
    treated = None if treatment is None else _named(field, labels, treatment, "treatment")
    if len(labels) == 1:
        (only,) = labels
        untreated = _looks_untreated(only) if control is None else _plain(control) == _plain(only)
        if untreated and not treated:
            raise Unmeasurable(f"`{field.label}` names only one arm, the control `{only}`")
        return [Arms(field, values, None, only, strays)]
    # A part of the log may lack the control, so only in the whole is it "the other arm".
    if control is None and treated and len(labels) == 2 and not filtered:
        control = next(label for label in labels if label != treated)
    base = _control(field, labels, control)
    if treated == base:
        raise error("same-arm", f"`{base}` is both the control and the treatment")
    judged = [label for label in labels if label != base] if treated is None else [treated]
    return [Arms(field, values, base, label, strays) for label in judged]


def _control(between: Field, labels: Sequence[str], control: str | None) -> str:
    if control is not None:
        return _named(between, labels, control, "control")
    likely = [label for label in labels if _looks_untreated(label)]
    if len(labels) > 2:  # beside `blue` and `green`, `false` may be a flag that failed to load
        likely = [label for label in likely if _plain(label) != "0"]
    inverted = vocabulary.MARKS_THE_CONTROL.search(between.label.casefold())
    if len(likely) == 1 and not (inverted and _plain(likely[0]) == "0"):
        return likely[0]
    hint = suggest("", labels, "Name it with `--set control=ARM`. The arms are")
    message = f"cannot tell which arm of `{between.label}` is the control"
    raise error("which-control", message, hint=hint)


def _named(between: Field, labels: Sequence[str], name: str, what: str) -> str:
    if name in labels:
        return name
    alike = [label for label in labels if _plain(label) == _plain(name)]
    if len(alike) == 1:
        return alike[0]
    message = f"no row of `{between.label}` is in the {what} arm, `{name}`"
    raise error("unknown-arm", message, hint=suggest(name, labels, "The arms are"))


def _looks_untreated(label: str) -> bool:
    return _plain(label) == "0" or bool(vocabulary.CONTROL_ARM.fullmatch(_plain(label)))


def _plain(label: str) -> str:
    word = label.strip().casefold()
    return "0" if word in vocabulary.OFF else "1" if word in vocabulary.ON else word
