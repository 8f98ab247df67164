"""What a tester takes and gives, which is all that a rule base knows of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

from kbeval.model.formulas import Value
from kbeval.model.roles import Kind


@dataclass(frozen=True, slots=True)
class Amount:
    """A number in a `.kb` file. `1%` has the value 0.01, and a tester may read it as relative."""

    value: float
    percent: bool = False
    text: str = ""  # as written, since an arm may be named `007`

    def __str__(self) -> str:
        return self.text or (f"{self.value * 100:g}%" if self.percent else f"{self.value:g}")


@dataclass(frozen=True, slots=True)
class Parameter:
    """One named argument of a tester.

    The tester's code receives a Field, a tuple of Fields for `Kind.ATTRIBUTES`, an Amount or a
    str; for an argument that nothing fills, None or an empty tuple.
    """

    kind: Kind
    description: str = ""
    required: bool = True  # the rule must give it, and without it nothing can be measured
    default: Amount | str | None = None
    choices: tuple[str, ...] = ()
    role: str | None = None  # the optional role that fills it when the rule does not
    given: str | None = None  # likewise, the condition whose assumed value fills it, as a word
    # Unless one of these parameters is filled, the log's other columns fill it, just as stored.
    rest_unless: tuple[str, ...] | None = None
    if_bound: bool = False  # whether it takes only a role that a line binds, and no column by name
    by_name_with: str = ""  # unless the call passes this argument too
    reserved: bool = True  # whether a pattern in another argument skips its column


@dataclass(frozen=True, slots=True, eq=False)
class TesterSpec:
    __test__ = False  # the name would make pytest collect it

    name: str
    summary: str
    values: tuple[Value, ...]
    parameters: Mapping[str, Parameter]
    build: Callable[..., Any]  # makes the tester, from its parameters and each argument


def keyword_for(parameter: str) -> str:
    """The name under which a tester's code gets the argument."""
    return f"{parameter}_" if iskeyword(parameter) or parameter == "list" else parameter
