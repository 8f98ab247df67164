"""A tester states what it needs of a log, and is then a pure function of the answers."""

from __future__ import annotations

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from kbeval.data.field import Field
from kbeval.model.formulas import DIRECTION, Value
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Parameter, TesterSpec, keyword_for

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.data.needs import Need, Totals
    from kbeval.testers.base.measurement import Measurement


def required(kind: Kind, description: str, **options: Any) -> Any:
    return Parameter(kind, description, **options)


def optional(kind: Kind, description: str, **options: Any) -> Any:
    return Parameter(kind, description, required=False, **options)


def percentage(default: float, description: str) -> Any:
    return optional(Kind.AMOUNT, description, default=Amount(default / 100, percent=True))


USER = optional(Kind.LABEL, "who saw the row; intervals go by it", role="user")
LIST = optional(Kind.LABEL, "the shown list that the row is in", role="list")


class Tester(ABC):
    """Its `required` and `optional` attributes are its arguments, and its docstring its question.

    Any method may raise `Unmeasurable`.
    """

    __test__ = False  # the name would make pytest collect it
    values: ClassVar[tuple[Value, ...]] = DIRECTION

    def __init__(self, parameters: Mapping[str, Parameter], **arguments: Any) -> None:
        self.parameters = parameters
        vars(self).update(arguments)

    @classmethod
    def spec(cls) -> TesterSpec:
        attributes = {
            name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()
        }
        parameters = {n.rstrip("_"): p for n, p in attributes.items() if isinstance(p, Parameter)}
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        return TesterSpec(name, (cls.__doc__ or "").partition("\n")[0], cls.values, parameters, cls)

    def survey(self) -> Mapping[str, Need]:
        """What it must know of the whole log before it can state its needs, such as the arms."""
        return {}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        """Itself with what the survey found; or several, by the arm that each is to judge."""
        return {None: self}

    @abstractmethod
    def needs(self) -> Mapping[str, Need]: ...

    def follow_up(self, whole: Answers) -> Mapping[str, Totals]:
        """What only a rare kind of log is asked, once the answers to `needs` show that kind."""
        return {}

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        """None where what it finds in the whole log holds for each segment and period."""
        return self.needs()

    @abstractmethod
    def measure(self, got: Answers) -> Measurement:
        """Called for the whole log, and again for each segment and period."""

    def argument(self, name: str) -> Any:
        return getattr(self, keyword_for(name), None)

    def fields(self, *kinds: Kind) -> Iterator[Field]:
        """Those that fill its arguments of these kinds, or of any."""
        for name, parameter in self.parameters.items():
            if parameter.kind.from_log and (not kinds or parameter.kind in kinds):
                filled = self.argument(name)
                yield from filled if isinstance(filled, tuple) else filter(None, [filled])

    def indispensable(self) -> list[Field | None]:
        """A row that lacks one of these is left out, of this condition alone."""
        return [*self.fields(Kind.OUTCOME, Kind.POSITION, Kind.FLAG, Kind.TIME)]

    def slot(self) -> tuple[Field, Field] | None:
        """Its list and position. Rows that fill one slot and agree in all its fields count once."""
        list_, position = self.argument("list"), next(self.fields(Kind.POSITION), None)
        return (list_, position) if isinstance(list_, Field) and position else None

    def replaced(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed
