"""Turns a rule base's tester calls into inputs of a log, and the log's fields into testers."""

from collections.abc import Iterator
from dataclasses import replace

from kbeval.data.dataset import Dataset
from kbeval.model.expressions import Column
from kbeval.model.formulas import as_word
from kbeval.model.roles import Derived, Input, Kind, Pattern, Role, resolved
from kbeval.model.rules import Call, RuleBase
from kbeval.model.specs import keyword_for
from kbeval.model.text import join
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.tester import Tester


def inputs_of(rules: RuleBase, call: Call) -> Iterator[Input]:
    for parameter in call.arguments:
        yield from _inputs(rules, call, parameter)
    if call.where:
        yield filter_input(rules, call.where)


def filter_input(rules: RuleBase, where: Derived) -> Input:
    return Input(Role(where.text, (resolved(rules.roles, where),)), Kind.FLAG)


def segment_input(rules: RuleBase, name: str) -> Input:
    """`--by` takes a role that is bound, or else a column."""
    role = rules.roles.get(name)
    sources = role.sources if role and role.sources else (Column(name),)
    return Input(Role("--by", sources), Kind.LABEL)


def time_input(rules: RuleBase) -> Input:
    role = rules.roles.get("time", Role("time", description="when the row was logged"))
    return Input(replace(role, optional=False), Kind.TIME)


def build_tester(rules: RuleBase, call: Call, dataset: Dataset) -> Tester:
    filled: dict[str, object] = {}
    parameters = call.tester.parameters
    for name, parameter in parameters.items():
        if parameter.kind.from_log:
            fields = [f for given in _inputs(rules, call, name) for f in dataset.fields[given]]
            many = parameter.kind is Kind.ATTRIBUTES
            filled[name] = tuple(dict.fromkeys(fields)) if many else next(iter(fields), None)
        elif (argument := call.arguments.get(name)) is not None:
            filled[name] = argument
        else:
            condition = parameter.given or ""
            condition = rules.qualified.get(condition, condition)
            assumed = rules.observed.get(condition) or rules.givens.get(condition)
            filled[name] = as_word(*assumed.values) if assumed and not assumed.values[1:] else None
    if lacks := tuple(n for n, p in parameters.items() if p.required and filled[n] in (None, ())):
        roles = [f"`{role.name}`" for name in lacks for role in roles_of(call, name)]
        reason = f"the log has no {join(roles, 'or')} column"
        raise Unmeasurable(reason if roles else f"`{lacks[0]}` is not set", lacks=lacks)
    tester: Tester = call.tester.build(parameters, **{keyword_for(n): v for n, v in filled.items()})
    return tester


def roles_of(call: Call, parameter: str) -> tuple[Role, ...]:
    argument = call.arguments.get(parameter)
    return argument if isinstance(argument, tuple) else ()


def _inputs(rules: RuleBase, call: Call, parameter: str) -> Iterator[Input]:
    spec = call.tester.parameters[parameter]
    if (unless := spec.rest_unless) is not None and not roles_of(call, parameter):
        own, enough = (
            frozenset(_in_columns(rules, role) for name in names for role in roles_of(call, name))
            for names in (call.arguments, unless)
        )
        yield Input(Role("", optional=True), Kind.ATTRIBUTES, own, enough)
    for role in roles_of(call, parameter):
        if _waits_to_be_bound(call, parameter, role):
            continue
        skips = _skipped(rules, call, role) if Pattern in map(type, role.sources) else frozenset()
        yield Input(_in_columns(rules, role), spec.kind, skips, missing=_missing(rules, spec.kind))


def _missing(rules: RuleBase, kind: Kind) -> str | None:
    """A module's own `missing_outcome`. The outermost file's is the whole reading's."""
    setting = rules.settings.get("missing_outcome")
    is_own = rules.included_at and kind is Kind.OUTCOME
    return str(setting.value) if is_own and setting and setting.value else None


def _waits_to_be_bound(call: Call, parameter: str, role: Role) -> bool:
    spec = call.tester.parameters[parameter]
    by_name = not spec.if_bound or spec.by_name_with in call.arguments
    return not by_name and role.optional and not role.sources


def _skipped(rules: RuleBase, call: Call, role: Role) -> frozenset[Role]:
    """A pattern must not sweep up the outcome, or a column that the outcome is made from.

    It skips this call's other arguments, and the roles that a `role` or `column` line names.
    What another condition merely mentions stays in, as does what a filter does.
    """
    reserved = (name for name in call.arguments if call.tester.parameters[name].reserved)
    own = (other for parameter in reserved for other in roles_of(call, parameter))
    named = (other for other in rules.roles.values() if other.declared or other.sources)
    calls = (condition.call for condition in rules.conditions.values() if condition.call)
    idle = {
        other
        for each in calls
        for parameter in each.arguments
        for other in roles_of(each, parameter)
        if _waits_to_be_bound(each, parameter, other)
    }
    return frozenset(_in_columns(rules, other) for other in {*own, *named} - {role, *idle})


def _in_columns(rules: RuleBase, role: Role) -> Role:
    """A `column` line speaks of the log's own columns; only a call's expression may name roles."""
    if role.name in rules.roles:
        return role
    sources = (resolved(rules.roles, s) if isinstance(s, Derived) else s for s in role.sources)
    return replace(role, sources=tuple(sources))
