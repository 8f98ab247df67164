"""Tells the control arm from the others. A wrong guess would reverse the verdict, so it asks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbeval.data.log import Field, Log
from kbeval.model.errors import error, suggest
from kbeval.model.text import join
from kbeval.testers.measurement import Unmeasurable

_CONTROL_WORDS = re.compile(r"(control|ctrl|hold.?out|hold.?back|baseline|before|pre)(.?group)?")
_OFF, _ON = ("0", "0.0", "false", "no", "n", "off"), ("1", "1.0", "true", "yes", "y", "on")
# In a column named like `is_holdout`, it is 1 that marks the control.
_NAMES_THE_CONTROL = re.compile(
    "control|ctrl|hold|held|baseline|before|placebo|untreated|legacy|suppress|disabled|exclu"
    "|without|opt(ed)?.?out|(?<![a-z])(no|not|non|off|old)(?![a-z])"
)


class Pair(NamedTuple):
    control: str
    treatment: str


def other_arms(
    log: Log, *, between: Field | None, control: str | None, **_: object
) -> Sequence[str]:
    """The arms to judge, one at a time."""
    labels = list(log.labels(between)) if between else []
    if not between or len(labels) < 2:
        return []
    base = _control(between, labels, control)
    return [label for label in labels if label != base]


def pair(log: Log, between: Field, control: str | None, treatment: str | None) -> Pair:
    labels = list(log.labels(between))
    treated = None if treatment is None else _named(between, labels, treatment, "treatment")
    if control is not None:
        control = _named(between, labels, control, "control")
    if len(labels) < 2:
        raise Unmeasurable(f"`{between.label}` names only one arm, so there is no control")
    # A part of the log may lack the control, so only in the whole is it "the other arm".
    if control is None and treated and len(labels) == 2 and log.rows == log.intake.rows_used:
        control = next(label for label in labels if label != treated)
    base = _control(between, labels, control)
    others = [label for label in labels if label != base]
    if treated == base:
        raise error("same-arm", f"`{base}` is both the control and the treatment")
    if treated is None and len(others) > 1:
        raise Unmeasurable(f"`treatment` must name one of {join(others, 'or')}")
    return Pair(base, others[0] if treated is None else treated)


def sole_arm(log: Log, between: Field, control: str | None, treatment: str | None) -> str:
    """The treated arm, for a comparison of periods, which needs no control."""
    labels = list(log.labels(between))
    if treatment is not None:
        return _named(between, labels, treatment, "treatment")
    if len(labels) != 1:
        return pair(log, between, control, treatment).treatment
    if _looks_untreated(labels[0]) if control is None else _plain(control) == _plain(labels[0]):
        raise Unmeasurable(f"every row is in the control arm, `{labels[0]}`")
    return labels[0]


def _control(between: Field, labels: Sequence[str], control: str | None) -> str:
    if control is not None:
        return _named(between, labels, control, "control")
    likely = [label for label in labels if _looks_untreated(label)]
    inverted = _NAMES_THE_CONTROL.search(between.label.casefold())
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
    return _plain(label) == "0" or bool(_CONTROL_WORDS.fullmatch(_plain(label)))


def _plain(label: str) -> str:
    word = label.strip().casefold()
    return "0" if word in _OFF else "1" if word in _ON else word
