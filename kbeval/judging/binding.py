"""Turns a rule base's tester calls into needs of a log, and the log's fields into arguments."""

import keyword
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kbeval.data.log import Log
from kbeval.model.errors import error
from kbeval.model.expressions import Column, Expression, Operation
from kbeval.model.formulas import as_word
from kbeval.model.roles import Derived, Kind, Need, Role
from kbeval.model.rules import Call, RuleBase


class Binder:
    def __init__(self, rules: RuleBase) -> None:
        self._roles = rules.roles
        self._givens = rules.givens

    def needs(self, call: Call) -> Iterator[Need]:
        for name in call.arguments:
            yield from self._argument_needs(call, name)
        if call.where:
            yield self.filter_need(call.where)

    def filter_need(self, where: Derived) -> Need:
        return Need(Role(where.text, (self.resolve(where),)), Kind.FLAG)

    def segment_need(self, name: str) -> Need:
        """`--by` takes a role that is bound, or else a column."""
        role = self._roles.get(name)
        return Need(
            Role("--by", role.sources if role and role.sources else (Column(name),)), Kind.LABEL
        )

    def time_need(self) -> Need:
        role = self._roles.get("time", Role("time", description="when the row was logged"))
        return Need(replace(role, optional=False), Kind.TIME)

    def resolve(self, derived: Derived) -> Derived:
        """The same expression, with each bound role replaced by what it is bound to."""
        return replace(derived, expression=_substitute(derived.expression, self._roles))

    def arguments(self, call: Call, log: Log) -> dict[str, object]:
        """What the tester's code receives, under its parameters' names."""
        filled: dict[str, object] = {}
        for name, parameter in call.tester.parameters.items():
            if not parameter.kind.from_log:
                filled[name] = call.arguments.get(name)
                if filled[name] is None:
                    filled[name] = self._assumed(parameter.given)
                continue
            needs = self._argument_needs(call, name)
            fields = tuple(dict.fromkeys(field for need in needs for field in log.fields(need)))
            filled[name] = fields if parameter.kind is Kind.ATTRIBUTES else next(iter(fields), None)
        return filled

    def _assumed(self, condition: str | None) -> str | None:
        given = self._givens.get(condition or "")
        if given is None or len(given.values) != 1:
            return None
        return as_word(given.values[0])

    def _argument_needs(self, call: Call, name: str) -> Iterator[Need]:
        for role in roles_of(call, name):
            # A `column` line speaks of the log's own columns; only a call may name roles.
            if role.name not in self._roles:
                sources = (self.resolve(s) if isinstance(s, Derived) else s for s in role.sources)
                role = replace(role, sources=tuple(sources))
            yield Need(role, call.tester.parameters[name].kind)


def roles_of(call: Call, parameter: str) -> tuple[Role, ...]:
    argument = call.arguments.get(parameter)
    return argument if isinstance(argument, tuple) else ()


def as_keywords(arguments: Mapping[str, object]) -> dict[str, object]:
    return {
        f"{name}_" if keyword.iskeyword(name) or name == "list" else name: value
        for name, value in arguments.items()
    }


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
