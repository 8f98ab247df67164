"""The short form of a tester: a user's function, which makes its requests as it goes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import getdoc
from typing import TYPE_CHECKING, Any

from kbeval.data.field import Field
from kbeval.data.needs import Need, Rows, View
from kbeval.data.terms import number
from kbeval.model.formulas import DIRECTION, Value
from kbeval.model.roles import Kind
from kbeval.model.signatures import FLAG, NONE, TEXT, Takes, checked, instance, several
from kbeval.model.specs import Parameter, TesterSpec, keyword_for
from kbeval.testers.base import metrics
from kbeval.testers.base.tester import LIST, USER, Tester

if TYPE_CHECKING:
    import narwhals as nw

    from kbeval.data.answers import Answers
    from kbeval.data.planner.log import Log
    from kbeval.data.sample import Sample
    from kbeval.stats.estimates import Estimate
    from kbeval.testers.base.measurement import Measurement

# A row that lacks the id for an argument of one of these names belongs nowhere.
_PLACING = ("list", "unit", "arm", "session")
_VALUES = several("a tuple of the condition's values", TEXT | FLAG)
_KIND = instance("a `kbeval.Kind` or `kbeval.Parameter`", Kind, Parameter)
# Known by what they offer, since their classes would import the data libraries.
_LOG = Takes("the `log` that a tester is given", lambda log: hasattr(type(log), "totals"))
_EXPRESSION = Takes(
    "a Narwhals expression", lambda value: type(value).__module__.startswith("narwhals")
)
_FIELD = instance("a field that the tester is given", Field)
_ID = _FIELD | NONE


@checked({"values": _VALUES, "parameters": _KIND})
def tester(
    *, values: tuple[Value, ...] = DIRECTION, **parameters: Kind | Parameter
) -> Callable[[Callable[..., Any]], TesterSpec]:
    """Declare a tester's arguments. Rules call it by the function's name.

    The function takes the log and each argument by keyword, and returns a `Measurement` or
    raises `Unmeasurable`. A bare `Kind` is a required argument.
    """

    def declare(function: Callable[..., Any]) -> TesterSpec:
        own = {
            name.rstrip("_"): Parameter(kind) if isinstance(kind, Kind) else kind
            for name, kind in parameters.items()
        }
        ids = {name: id_ for name, id_ in (("user", USER), ("list", LIST)) if name not in own}
        summary = (getdoc(function) or "").partition("\n")[0]
        build = partial(_Function, function, own)
        return TesterSpec(function.__name__, summary, values, own | ids, build)

    return declare


tester.__test__ = False  # type: ignore[attr-defined]  # its name would make pytest collect it


@checked(
    {
        "log": _LOG,
        "of": _FIELD | _EXPRESSION,
        "per": _ID | _EXPRESSION,
        "by": _ID | several("a list of fields", _ID),
    }
)
def mean(
    log: Log,
    of: Field | nw.Expr,
    per: Field | nw.Expr | None = None,
    by: Field | Sequence[Field | None] | None = None,
) -> Estimate:
    """The mean of `of` over the rows, or its total over the total of `per`.

    The error is clustered by the first id in `by` that a row has; a row with none stands alone.
    Without `by`, those ids are the user and the list.
    """
    given = {"_of": of} | ({} if per is None else {"_per": per})
    columns = {name: v.col if isinstance(v, Field) else v for name, v in given.items()}
    top, bottom = (number(Field(n, n, "float") if n in given else None) for n in ("_of", "_per"))
    ids = log.view.ids if by is None else [by] if isinstance(by, Field) else by
    return metrics.read_ratio(log.totals(metrics.ratio(top, bottom, tuple(ids)), **columns))


@checked({"log": _LOG, "outcome": _ID, "by": _ID})
def sample(log: Log, *, outcome: Field, by: Field | None) -> Sample:
    """Every field of the condition, for whole `by` units, or for rows if that is None."""
    position = next(iter(log.of_kind(Kind.POSITION)), None)
    return log.sample(Rows(log.view.fields, outcome, by, log.of_kind(Kind.LABEL), position))


class _Function(Tester):
    def __init__(
        self,
        function: Callable[..., Measurement],
        own: Mapping[str, Parameter],
        parameters: Mapping[str, Parameter],
        /,
        **arguments: Any,
    ) -> None:
        """The arguments are kept apart, since a user's may be named like a method."""
        super().__init__(parameters)
        self._function, self._own, self._arguments = function, own, arguments

    def argument(self, name: str) -> Any:
        return self._arguments.get(keyword_for(name))

    def indispensable(self) -> list[Field | None]:
        return [*super().indispensable(), *(self._id(n) for n in _PLACING if n in self._own)]

    def needs(self) -> Mapping[str, Need]:
        fields = tuple(dict.fromkeys(self.fields()))
        return {"log": View(fields, (self._id("user"), self._id("list")))}

    def measure(self, got: Answers) -> Measurement:
        return self._function(got["log"], **{keyword_for(n): self.argument(n) for n in self._own})

    def _id(self, name: str) -> Field | None:
        return self.argument(name) if self.parameters[name].kind is Kind.LABEL else None
