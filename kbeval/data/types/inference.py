"""Chooses the form of each column from examples of its values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Stored
from kbeval.data.options import Reading
from kbeval.data.types.forms import (
    FLAG,
    INTEGERS,
    NO_VALUE,
    TEXT,
    Form,
    Want,
    is_id,
    is_rounded_id,
    number_forms,
)
from kbeval.data.types.time_forms import COUNTED, WRITTEN, chosen_form


@dataclass(eq=False)
class Choice:
    want: Want
    column: str
    stored: Stored
    comma_likely: bool
    examples: dict[str, None] = field(default_factory=dict)  # in the order met
    form: Form = TEXT
    rivals: Sequence[Form] = ()  # other forms that fit the examples
    disputed: str | None = None  # an example that a rival reads differently
    misfit: str | None = None  # where no form fits: an example that the best one cannot read
    nearly: Form | None = None  # for text: a form of number that fits all but a few examples

    @property
    def no_value(self) -> list[str]:
        """The words for a missing value. Beside the arms 10 and 20, `none` is a third."""
        return [word for word in NO_VALUE if self.want != "label" or word != "none"]

    @property
    def doubtful(self) -> bool:
        """Whether the examples cannot settle it, even if every value fits the form."""
        return bool(self.rivals) or not self.examples

    @property
    def costly(self) -> bool:
        """Whether its text is better read once than in every query."""
        return self.stored == "text" and self.form.holds in ("float", "time")

    def add(self, values: Iterable[str | None]) -> bool:
        """True if any is new."""
        known = len(self.examples)
        present = (v for v in values if v is not None and v.strip().lower() not in self.no_value)
        self.examples.update(dict.fromkeys(present))
        return len(self.examples) > known

    def settle(self, form: Form) -> None:
        self.form, self.rivals, self.disputed, self.misfit = form, (), None, None


def choose(choices: Sequence[Choice], reading: Reading, duck: Duck) -> None:
    """Each takes the first form that fits all its examples. One query tries a form on them all."""
    left = {choice: _ladder(choice, reading) for choice in choices}
    read: dict[Choice, dict[Form, list[object]]] = {choice: {} for choice in choices}
    while left:
        form = next(iter(left.values()))[0]
        batch = [choice for choice, ladder in left.items() if form in ladder]
        values = _read(form, [text for choice in batch for text in choice.examples], duck)
        for choice in batch:
            read[choice][form] = [values[text] for text in choice.examples]
        for choice in batch:
            left[choice] = [other for other in left[choice] if other != form]
            if _decide(choice, _ladder(choice, reading), read[choice]):
                del left[choice]


def _ladder(choice: Choice, reading: Reading) -> list[Form]:
    if not choice.examples:
        first: dict[Want, Form] = {"number": INTEGERS[0], "flag": FLAG, "time": WRITTEN[0]}
        return [first.get(choice.want, TEXT)]
    numbers = number_forms(choice.examples, reading.decimal, choice.comma_likely)
    chosen = [chosen_form(reading.time_format)] if reading.time_format else []
    if choice.want == "label":
        rounded = choice.stored == "text" and any(map(is_rounded_id, choice.examples))
        return [*INTEGERS] if rounded else [*INTEGERS, TEXT]
    if choice.want == "time":
        return [*chosen, *WRITTEN[:2]] if chosen else [*WRITTEN, *COUNTED]
    if choice.want != "any":
        return [INTEGERS[0], *numbers, FLAG]
    if any(map(is_id, choice.examples)):
        return [INTEGERS[0], TEXT]
    dated = any(text.strip()[-1].isdigit() or ":" in text for text in choice.examples)
    times = [*(form for form in chosen if not form.numeric), *WRITTEN] if dated else []
    return [INTEGERS[0], *numbers, FLAG, *times, TEXT]


def _read(form: Form, texts: list[str], duck: Duck) -> dict[str, object]:
    if form is TEXT or not texts:
        return {text: text for text in texts}
    query = f"SELECT x, {form.read(duck, 'x')} FROM (SELECT unnest(?::VARCHAR[]) AS x)"
    return dict(duck.connection.execute(query, [list(set(texts))]).fetchall())


def _decide(choice: Choice, ladder: list[Form], read: dict[Form, list[object]]) -> bool:
    """False while a form that could matter is still untried."""
    texts = list(choice.examples)
    for place, form in enumerate(ladder):
        if form not in read:
            return False
        if None in read[form]:
            continue
        others = [
            f for f in ladder[place:] if f.rivals == form.rivals != "" and f.name != form.name
        ]
        if any(other not in read for other in others):
            return False
        choice.settle(form)
        choice.nearly = _nearly(ladder[:place], read) if form is TEXT else None
        choice.rivals = [other for other in others if None not in read[other]]
        differing = (
            text
            for rival in choice.rivals
            for text, ours, theirs in zip(texts, read[form], read[rival], strict=True)
            if ours != theirs
        )
        choice.disputed = next(differing, None)
        return True
    best = min(ladder, key=lambda form: read[form].count(None))
    unread = [text for text, value in zip(texts, read[best], strict=True) if value is None]
    choice.misfit = next(filter(is_rounded_id, unread), unread[0])
    return True


def _nearly(forms: list[Form], read: dict[Form, list[object]]) -> Form | None:
    numbers = (form for form in forms if form.holds == "float")
    return next((f for f in numbers if read[f].count(None) <= len(read[f]) / 10), None)
