"""Finds the form that reads a column, from a survey of its distinct values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.options import Reading
from kbeval.data.types.forms import (
    CURRENCIES,
    FLAG,
    INTEGERS,
    SPREADSHEET,
    TEXT,
    Form,
    Trait,
    Want,
    is_id,
    is_present,
    is_rounded_id,
    number_forms,
)
from kbeval.data.types.time_forms import COUNTED, PERIODS, WRITTEN, chosen_form

_STRAY_SHARE = 0.1  # of distinct values; with more words it is a set of codes, such as sizes
_IF_EMPTY: dict[Want, Form] = {"number": INTEGERS[0], "flag": FLAG, "time": WRITTEN[0]}


@dataclass(frozen=True, order=True)
class Example:
    """Stands for all the values of a column that pass the same tests."""

    text: str  # the least of them, so that the order of the rows cannot matter
    values: int
    # The forms that read it, its traits, and the pairs of forms that read it differently.
    passes: frozenset[Form | Trait | tuple[Form, Form]]


def candidates(want: Want, reading: Reading, comma_likely: bool) -> list[Form]:
    """In order of preference."""
    numbers = [INTEGERS[0], *number_forms(reading.decimal, comma_likely), FLAG]
    chosen = [chosen_form(reading.time_format)] if reading.time_format else []
    if want == "label":
        return [*INTEGERS, TEXT]
    if want == "time":
        return [*chosen, *WRITTEN[:2]] if chosen else [*WRITTEN, *COUNTED, *PERIODS]
    if want == "any":
        return [*numbers, *(form for form in chosen if not form.numeric), *WRITTEN, TEXT]
    return numbers


def distinct_values(
    engine: Engine, rows: Frame, texts: Sequence[str], wants: Sequence[Want]
) -> Frame:
    """Each `text` that is not missing, with the `place` of its column among `texts`."""
    values = engine.stack(rows, texts).group_by("place", "text").agg(nw.len())
    label, other = is_present(engine, "text", "label"), is_present(engine, "text", "any")
    present = f"CASE WHEN {_wanted_as(wants, ['label'])} THEN {label} ELSE {other} END"
    return engine.select(values, {"present": present}, keep=True).filter("present")


def survey(
    engine: Engine, values: Frame, wants: Sequence[Want], forms: Mapping[Want, Sequence[Form]]
) -> list[list[Example]]:
    """One query, which tries each of the `distinct_values` with the forms for its want."""
    tried = dict.fromkeys(form for want in wants for form in forms[want])
    names = {form: f"v{i}" for i, form in enumerate(tried)}
    read = {}
    for form, name in names.items():
        wanted = _wanted_as(wants, [want for want in forms if form in forms[want]])
        read[name] = f"CASE WHEN {wanted} THEN {form.read(engine, 'text')} END"
    tests: dict[Form | Trait | tuple[Form, Form], str] = {
        **{form: f"{name} IS NOT NULL" for form, name in names.items()},
        **{trait: trait(engine, "text") for trait in (is_id, is_rounded_id, *CURRENCIES)},
    }
    for one, other in combinations(names, 2):
        if one.rivals(other):
            tests[one, other] = f"{names[one]} <> {names[other]}"
    bits = ", ".join(f"CASE WHEN {test} THEN '1' ELSE '0' END" for test in tests.values())
    tested = engine.select(values, read, keep=True)
    tested = engine.select(tested, {"place": "place", "text": "text", "bits": f"concat({bits})"})
    found = engine.collect(tested.group_by("place", "bits").agg(nw.min("text"), nw.len()))
    examples: list[list[Example]] = [[] for _ in wants]
    for place, passed, text, count in zip(*found.values(), strict=True):
        passes = frozenset(test for test, bit in zip(tests, passed, strict=True) if bit == "1")
        examples[place].append(Example(text, int(count), passes))
    return [sorted(column) for column in examples]


def barred(form: Form, want: Want, examples: Sequence[Example]) -> list[Trait]:
    """What a value must not be, even where the form could read it."""
    if want == "label":
        return [] if form is INTEGERS[0] else [is_rounded_id]
    if form is TEXT:
        return []
    traits: list[Trait] = [is_id] if want == "any" and form.holds != "integer" else []
    if form in SPREADSHEET:  # one currency in a column, since $5 and €5 are not the same amount
        own = next((sign for sign in CURRENCIES if any(sign in e.passes for e in examples)), None)
        traits += [sign for sign in CURRENCIES if sign is not own]
    return traits


def misfits(form: Form, want: Want, examples: Sequence[Example]) -> list[Example]:
    traits = barred(form, want, examples)
    return [e for e in examples if form not in e.passes or not e.passes.isdisjoint(traits)]


def best_form(forms: Sequence[Form], want: Want, examples: Sequence[Example]) -> Form:
    """The first that fits every value, or else the one that fits most."""
    if not examples:
        return _IF_EMPTY.get(want, TEXT)
    return min(forms, key=lambda form: _count(misfits(form, want, examples)))


def rivals(
    form: Form, forms: Sequence[Form], want: Want, examples: Sequence[Example]
) -> list[Form]:
    """The other forms that fit every value, and might read one differently."""
    return [other for other in forms if form.rivals(other) and not misfits(other, want, examples)]


def disputed(form: Form, others: Sequence[Form], examples: Sequence[Example]) -> str | None:
    """A value that one of the other forms does read differently."""
    return next((e.text for other in others for e in examples if (form, other) in e.passes), None)


def stray_word(forms: Sequence[Form], examples: Sequence[Example]) -> str | None:
    """One of a few words that keep a column from being numbers."""
    if any(is_id in example.passes for example in examples):
        return None
    unread = (misfits(form, "any", examples) for form in forms)
    few = (words for words in unread if 0 < _count(words) <= _STRAY_SHARE * _count(examples))
    return next((words[0].text for words in few), None)


def _wanted_as(wants: Sequence[Want], chosen: Sequence[Want]) -> str:
    bits = "".join("01"[want in chosen] for want in wants)
    return f"substr('{bits}', place + 1, 1) = '1'"


def _count(examples: Sequence[Example]) -> int:
    return sum(example.values for example in examples)
