"""Roles: what testers ask of a log, and the columns that fill them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from kbeval.model.errors import error
from kbeval.model.expressions import Column, Expression, Operation, totals_in
from kbeval.model.spans import Span


class Kind(Enum):
    """What a tester's argument holds. The first seven are filled from the log."""

    OUTCOME = "an outcome"  # a number or yes/no; missing values follow `missing_outcome`
    NUMBER = "a numeric column"  # may have missing values
    POSITION = "a position"  # whole numbers, lowest on top
    LABEL = "an id or label"  # compared only for equality
    FLAG = "a yes/no column"
    TIME = "a time"
    ATTRIBUTES = "columns"  # any number of them, of any type, with missing values
    AMOUNT = "a number"
    WORD = "a word"

    @property
    def from_log(self) -> bool:
        return self not in (Kind.AMOUNT, Kind.WORD)


@dataclass(frozen=True, slots=True)
class Pattern:
    """A glob such as `prop_*`. It skips columns that are bound to other roles."""

    glob: str
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Derived:
    """A bracketed expression or a filter, with its text as the user wrote it."""

    expression: Expression
    text: str


Source = Column | Pattern | Derived


def aim_of(written: str, name: str) -> int:
    """How many modules deep a line's prefix goes. No line overrides one that goes deeper."""
    return written.removesuffix(name).count(".")


@dataclass(frozen=True, slots=True)
class Role:
    """A named input of a rule base. Unbound, it means the column of that name."""

    name: str
    sources: tuple[Source, ...] = ()  # from `column` or `-c`; empty when unbound
    optional: bool = False  # whether the log may lack it, when it is unbound
    description: str = ""
    span: Span | None = field(default=None, compare=False)  # its binding, else its first use
    declared: bool = field(default=False, compare=False)  # by a `role` line
    prefix: str = ""  # as in "revenue.", where it is one module's own
    aim: int = field(default=0, compare=False)  # see `aim_of`

    @property
    def label(self) -> str:
        """Its name in the outermost file."""
        return self.prefix + self.name


@dataclass(frozen=True, slots=True)
class Input:
    """A role, read as one kind."""

    role: Role
    kind: Kind
    skips: frozenset[Role] = frozenset()  # the roles whose columns its patterns leave out
    # For the log's other columns: the roles that make them needless, if the log has one.
    unless: frozenset[Role] | None = None
    missing: str | None = None  # for a module's outcome, its own `missing_outcome`


def key_names(sources: Iterable[Source]) -> Iterator[str]:
    """The names that totals match events on, each of which a role may stand for."""
    for source in sources:
        for total in totals_in(source.expression) if isinstance(source, Derived) else ():
            yield from (key.ours.name for key in (*total.keys, total.at) if key)


def resolved(roles: Mapping[str, Role], derived: Derived) -> Derived:
    """The same expression, with each bound role replaced by what it is bound to."""
    return replace(derived, expression=_substitute(derived.expression, roles))


def _substitute(expression: Expression, roles: Mapping[str, Role]) -> Expression:
    if isinstance(expression, Operation):
        operands = tuple(_substitute(operand, roles) for operand in expression.operands)
        return replace(expression, operands=operands)
    if not isinstance(expression, Column) or expression.name not in roles:
        return expression
    match roles[expression.name].sources:
        case ():
            return expression
        case (Column() as column,):
            return column
        case (Derived() as derived,):
            return derived.expression
    message = f"the role `{expression.name}` stands for several columns"
    raise error("several-columns", message, expression.span, "Name one of them.")
