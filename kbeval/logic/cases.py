"""Past cases: a table of texts, read in a rule base's own words."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, partial
from typing import NamedTuple

from kbeval.model.errors import KbevalError, error, suggest
from kbeval.model.formulas import BOOLEAN, Value, as_word
from kbeval.model.rules import Condition, RuleBase, absence

SCENARIO = "scenario"
_ALIKE = 0.8  # of a column's name and a condition's, for one to be the other misspelt
_NO_CAUSE = "none"
_BETWEEN_CAUSES = r"[|+,;&]|\sand\s"


class Cells(NamedTuple):
    """An open table, with the words in which files say yes, no and nothing."""

    title: str
    labels: Sequence[str]
    read: Callable[[Sequence[str]], Sequence[Sequence[str | None]]]  # the columns of those labels
    truths: Mapping[str, bool]
    blanks: Collection[str]


class PastCase(NamedTuple):
    truth: tuple[str, ...]  # its scenario, or for each cause the cause or its absence
    facts: tuple[tuple[str, Value], ...]


class Cases(NamedTuple):
    title: str
    rows: Mapping[PastCase, list[int]]  # the first row under the header is 1
    unresolved: int  # rows with facts and no scenario
    unused: Sequence[str]  # columns


def read_cases(rules: RuleBase, cells: Cells) -> Cases:
    labels, unused = _labels(rules, cells)
    columns = dict(zip(labels, cells.read(list(labels.values())), strict=True))
    truths, rows = columns.pop(SCENARIO), dict[PastCase, list[int]]()
    truth_of, unresolved = cache(partial(_truth, rules, cells)), 0
    readers = {name: cache(partial(_value, rules.conditions[name], cells)) for name in columns}
    for row, (truth, *texts) in enumerate(zip(truths, *columns.values(), strict=True), 1):
        try:
            values = [
                (name, readers[name](text)) for name, text in zip(columns, texts, strict=True)
            ]
            case = PastCase(truth_of(truth), tuple((n, v) for n, v in values if v is not None))
        except KbevalError as cause:
            (problem,) = cause.problems
            message = f"row {row} of {cells.title}: {problem.message}"
            raise error(problem.code, message, hint=problem.hint) from None
        if case.truth:
            rows.setdefault(case, []).append(row)
        else:
            unresolved += bool(case.facts)
    if not rows:
        raise error("no-cases", f"no row of {cells.title} has a `{SCENARIO}`")
    return Cases(cells.title, rows, unresolved, unused)


def _labels(rules: RuleBase, cells: Cells) -> tuple[dict[str, str], list[str]]:
    """Those of the scenario and the conditions, and the others."""
    if SCENARIO in rules.conditions:
        message = f"a condition is called `{SCENARIO}`, as is the column that holds a case's truth"
        raise error("repeated-column", message, rules.conditions[SCENARIO].span, "Rename it.")
    known, found, unused = [SCENARIO, *rules.conditions], {}, []
    for label in cells.labels:
        if (name := _match(label, known)) is None:
            unused.append(label)
        elif name in found:
            raise error("repeated-column", f"{cells.title} has two columns for `{name}`")
        else:
            found[name] = label
    if SCENARIO not in found:
        hint = suggest(SCENARIO, cells.labels, "Its columns are")
        raise error("missing-column", f"{cells.title} has no column `{SCENARIO}`", hint=hint)
    absent = [name for name in known if name not in found]
    for label in unused:
        # A slip of the pen would leave rules untested, and pass for a clean result.
        if meant := get_close_matches(_plain(label), absent, 1, _ALIKE):
            hint = f"did you mean `{meant[0]}`? If not, add a blank column of that name."
            raise error("unknown-column", f"`{label}` in {cells.title} is no condition", hint=hint)
    if len(found) == 1:
        hint = suggest("", rules.conditions, "The conditions are")
        raise error("missing-column", f"{cells.title} has no column for a condition", hint=hint)
    return found, unused


def _truth(rules: RuleBase, cells: Cells, text: str | None) -> tuple[str, ...]:
    """Nothing where the cell is blank."""
    text = (text or "").strip()
    whole = _match(text, rules.scenarios)
    none = bool(rules.causes) and text.casefold() == _NO_CAUSE
    if not (whole or none) and text.casefold() in cells.blanks:
        return ()
    words = re.split(_BETWEEN_CAUSES, text) if rules.causes and not whole else [text]
    named = []
    for word in [] if none and not whole else words:
        if (name := _match(word, rules.scenarios)) is None:
            kind = "cause" if rules.causes else "scenario"
            hint = suggest(word.strip(), rules.scenarios, f"The {kind}s are")
            raise error("unknown-scenario", f"there is no {kind} `{word.strip()}`", hint=hint)
        named.append(name)
    return tuple(c if c in named else absence(c) for c in rules.causes) or tuple(named)


def _value(condition: Condition, cells: Cells, text: str | None) -> Value | None:
    text, words = (text or "").strip(), list(map(as_word, condition.values))
    if (word := _match(text, words)) is not None:
        return condition.values[words.index(word)]
    if condition.values == BOOLEAN and text.casefold() in cells.truths:
        return cells.truths[text.casefold()]
    if text.casefold() in (*cells.blanks, "?", "unknown"):
        return None
    guess = "" if text.casefold().startswith("not ") else text  # `not bad` is no slip for `bad`
    hint = f"{suggest(guess, words, 'Its values are')} Leave the cell blank if it is unknown."
    raise error("unknown-value", f"`{condition.name}` has no value `{text}`", hint=hint)


def _match(text: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that differs just in case, or in `_` for a space."""
    if text in names:
        return text
    plain = _plain(text)
    alike = [name for name in names if _plain(name) == plain]
    return alike[0] if len(alike) == 1 else None


def _plain(text: str) -> str:
    return "_".join(text.casefold().split())
