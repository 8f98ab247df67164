"""Puts the columns of roles and the values of settings into a rule base and its testers."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from kbeval.model.errors import suggest
from kbeval.model.expressions import columns_in, totals_in
from kbeval.model.roles import Derived, Role, Source
from kbeval.model.rules import COMMON_ROLES, COMMON_SETTINGS, Call, RuleBase, Setting
from kbeval.model.spans import Span
from kbeval.model.specs import Amount
from kbeval.rules.calls import fill, roles_of
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.problems import Problems

SourcesByRole = Mapping[str, tuple[tuple[Source, ...], Span]]
ValuesBySetting = Mapping[str, tuple[Amount | str, Span]]
_MISSING_OUTCOME = ("zero", "drop")


def bind(
    rules: RuleBase, columns: SourcesByRole, values: ValuesBySetting, problems: Problems
) -> RuleBase:
    """A name that nothing declares or uses is refused, since a misspelt one would do nothing."""
    calls = [condition.call for condition in rules.conditions.values() if condition.call]
    roles, settings = dict(rules.roles), dict(rules.settings)
    known_roles = dict.fromkeys([*roles, *COMMON_ROLES, *_expression_names(calls, roles)])
    known_roles |= dict.fromkeys(_key_names(rules, columns))
    known_settings = dict.fromkeys([*settings, *COMMON_SETTINGS])
    for name, (sources, span) in columns.items():
        if calls and name not in known_roles and name not in problems.excused:
            hint = suggest(name, known_roles, "The roles are", most=MOST_LISTED)
            problems.add(refusal("unknown-role", span, name=name, hint=hint))
        roles[name] = replace(roles.get(name, Role(name)), sources=sources, span=span)
    for name, (value, span) in values.items():
        if calls and name not in known_settings and name not in problems.excused:
            hint = suggest(name, known_settings, "The settings are", most=MOST_LISTED)
            message = f"nothing declares or uses a setting `{name}`"
            problems.add(refusal("unknown-setting", span, message=message, hint=hint))
        if name == "missing_outcome" and value not in _MISSING_OUTCOME:
            hint = suggest(str(value), _MISSING_OUTCOME, "Its values are")
            problems.add(refusal("unknown-value", span, name=name, value=value, hint=hint))
        settings[name] = replace(settings.get(name, Setting(name, None)), value=value, span=span)
    conditions = dict(rules.conditions)
    for name, condition in rules.conditions.items():
        if condition.call:
            with problems.of_arguments:
                conditions[name] = replace(condition, call=fill(condition.call, roles, settings))
    return replace(rules, conditions=conditions, roles=roles, settings=settings)


def _expression_names(calls: list[Call], named: Container[str]) -> Iterator[str]:
    """The names in testers' own expressions, each of which a role may stand for."""
    for call in calls:
        inline = [role.sources[0] for role in roles_of(call) if role.name not in named]
        for source in (call.where, *inline):
            if isinstance(source, Derived):
                yield from (column.name for column in columns_in(source.expression))


def _key_names(rules: RuleBase, columns: SourcesByRole) -> Iterator[str]:
    """The names that totals match events on, each of which a role may stand for."""
    calls = (condition.call for condition in rules.conditions.values() if condition.call)
    bound = [role.sources for call in calls for role in roles_of(call)]
    for sources in (*bound, *(sources for sources, _ in columns.values())):
        for source in sources:
            for total in totals_in(source.expression) if isinstance(source, Derived) else ():
                yield from (key.ours.name for key in (*total.keys, total.at) if key)
