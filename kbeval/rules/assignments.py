"""Puts the columns of roles and the values of settings into a rule base and its testers."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping
from dataclasses import replace
from operator import attrgetter

from kbeval.model.errors import suggest
from kbeval.model.expressions import columns_in
from kbeval.model.roles import Derived, Role, Source, aim_of, key_names
from kbeval.model.rules import COMMON_ROLES, COMMON_SETTINGS, Call, RuleBase, Setting
from kbeval.model.spans import Span
from kbeval.model.specs import Amount
from kbeval.model.text import shortened
from kbeval.rules.calls import fill, roles_of
from kbeval.rules.merging import T
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.problems import Problems

SourcesByRole = Mapping[str, tuple[tuple[Source, ...], Span]]
ValuesBySetting = Mapping[str, tuple[Amount | str, Span]]
_Kind = Callable[[RuleBase], list[str]]  # the roles of a rule base itself, or its settings
_MISSING_OUTCOME = ("zero", "drop")


def bind(
    rules: RuleBase, columns: SourcesByRole, values: ValuesBySetting, problems: Problems
) -> RuleBase:
    """A name that nothing declares or uses is refused, since a misspelt one would do nothing."""
    is_strict = bool(rules.modules or rules.calls)
    bound = (source for sources, _ in columns.values() for source in sources)
    known_roles = _known(rules, _roles) | dict.fromkeys(key_names(bound))
    known_settings = _known(rules, _settings)
    for name, (_, span) in columns.items():
        if is_strict and name not in known_roles and name not in problems.excused:
            hint = suggest(name, _alike(name, known_roles), "The roles are", most=MOST_LISTED)
            problems.add(refusal("unknown-role", span, name=name, hint=hint))
    for name, (value, span) in values.items():
        if is_strict and name not in known_settings and name not in problems.excused:
            hint = suggest(name, _alike(name, known_settings), "The settings are", most=MOST_LISTED)
            message = f"nothing declares or uses a setting `{name}`"
            problems.add(refusal("unknown-setting", span, message=message, hint=hint))
        if name.rpartition(".")[2] == "missing_outcome" and value not in _MISSING_OUTCOME:
            hint = suggest(str(value), _MISSING_OUTCOME, "Its values are")
            problems.add(refusal("unknown-value", span, name=name, value=value, hint=hint))
    for lines, held in ((columns, attrgetter("roles")), (values, attrgetter("settings"))):
        for name, (_, span) in lines.items():
            if closer := _outranking(rules, name, held):
                problems.add(refusal("outranked", span, name=name, names=shortened(closer, 3)))
    return _assign(rules, _written(columns), _written(values), problems)


def _written(lines: Mapping[str, tuple[T, Span]]) -> dict[str, tuple[str, T, Span]]:
    return {name: (name, *line) for name, line in lines.items()}


def _outranking(
    rules: RuleBase, name: str, held: Callable[[RuleBase], Mapping[str, Role | Setting]]
) -> list[str]:
    """The names with a longer prefix, if they leave a line with nothing to change."""
    prefix, dot, local = name.rpartition(".")
    aims = {
        f"`{path}{local}`": held(home)[local].aim
        for path, home in _homes(rules, "")
        if path.startswith(prefix + dot) and local in held(home)
    }
    return list(aims) if min(aims.values(), default=0) > name.count(".") else []


def _homes(rules: RuleBase, path: str) -> Iterator[tuple[str, RuleBase]]:
    """The rule bases that call testers, each with its prefix."""
    if rules.calls:
        yield path, rules
    for name, module in rules.modules.items():
        yield from _homes(module, f"{path}{name}.")


def _assign(
    rules: RuleBase,
    columns: Mapping[str, tuple[str, tuple[Source, ...], Span]],
    values: Mapping[str, tuple[str, Amount | str, Span]],
    problems: Problems,
) -> RuleBase:
    """Each line comes with its name as it was written."""
    modules = {
        name: _assign(
            module,
            _for(name, module, columns, _roles),
            _for(name, module, values, _settings),
            problems,
        )
        for name, module in rules.modules.items()
    }
    roles, settings = dict(rules.roles), dict(rules.settings)
    for name, (written, sources, span) in columns.items():
        role, aim = roles.get(name, Role(name)), aim_of(written, name)
        if (name in roles or not _has_prefix(name, rules)) and aim >= role.aim:
            prefix = written.removesuffix(name)
            roles[name] = replace(role, sources=sources, span=span, prefix=prefix, aim=aim)
    for name, (written, value, span) in values.items():
        setting, aim = settings.get(name, Setting(name, None)), aim_of(written, name)
        if (name in settings or not _has_prefix(name, rules)) and aim >= setting.aim:
            settings[name] = replace(setting, value=value, span=span, aim=aim)
    conditions = dict(rules.conditions)
    for name, condition in rules.conditions.items():
        if condition.module:
            inner = modules[condition.module].conditions[name.partition(".")[2]]
            conditions[name] = replace(condition, call=inner.call)
        elif condition.call:
            with problems.of_arguments:
                conditions[name] = replace(condition, call=fill(condition.call, roles, settings))
    return replace(rules, conditions=conditions, roles=roles, settings=settings, modules=modules)


def _has_prefix(name: str, rules: RuleBase) -> bool:
    return "." in name and name.partition(".")[0] in rules.modules


def _for(name: str, module: RuleBase, lines: Mapping[str, T], kind: _Kind) -> dict[str, T]:
    """The lines that reach a module, in its own names. One with its prefix wins."""
    shared = {each for each in _known(module, kind) if not _has_prefix(each, module)}
    found = {key: line for key, line in lines.items() if key in shared}
    own = (key for key in lines if key.startswith(f"{name}."))
    return found | {key.partition(".")[2]: lines[key] for key in own}


def _known(rules: RuleBase, kind: _Kind) -> dict[str, None]:
    """A module's names are known with its prefix, and without."""
    known = dict.fromkeys(kind(rules))
    for name, module in rules.modules.items():
        inner = _known(module, kind)
        known |= {each: None for each in inner if not _has_prefix(each, module)}
        known |= {f"{name}.{each}": None for each in inner}
    return known


def _alike(name: str, known: Collection[str]) -> Collection[str]:
    """Those with the same prefix, if there are any."""
    prefix = name.rpartition(".")[0]
    return [each for each in known if each.rpartition(".")[0] == prefix] or known


def _roles(rules: RuleBase) -> list[str]:
    named = _expression_names(rules.calls, rules.roles)
    return [*rules.roles, *COMMON_ROLES, *named, *key_names(rules.sources)]


def _settings(rules: RuleBase) -> list[str]:
    return [*rules.settings, *COMMON_SETTINGS]


def _expression_names(calls: list[Call], named: Container[str]) -> Iterator[str]:
    """The names in testers' own expressions, each of which a role may stand for."""
    for call in calls:
        inline = [role.sources[0] for role in roles_of(call) if role.name not in named]
        for source in (call.where, *inline):
            if isinstance(source, Derived):
                yield from (column.name for column in columns_in(source.expression))
