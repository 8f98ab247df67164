"""Checks a tester's arguments against its spec, and fills them from roles and settings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from kbeval.model.errors import KbevalError, nearest, suggest
from kbeval.model.roles import Derived, Kind, Pattern, Role
from kbeval.model.rules import Argument, Call, Setting
from kbeval.model.spans import Span
from kbeval.model.specs import Amount, TesterSpec
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.problems import Problems
from kbeval.rules.syntax import Invocation, Item, Passed
from kbeval.rules.values import setting_value, source


def read_call(
    invocation: Invocation, tester: TesterSpec, settings: Collection[str], problems: Problems
) -> Call:
    """The call, with its roles and settings named but not yet filled in."""
    passed = _by_name(invocation, tester, problems.of_arguments)
    arguments: dict[str, Argument] = {}
    from_settings = {}
    for name, parameter in tester.parameters.items():
        arguments[name] = () if parameter.kind.from_log else parameter.default
        with problems.of_arguments:
            if name not in passed and parameter.role:
                arguments[name] = (
                    Role(parameter.role, optional=True, span=invocation.tester.span),
                )
            elif name not in passed or not passed[name].items:
                meant = nearest(name, passed.keys() - tester.parameters.keys())
                if parameter.required and parameter.default is None and not meant:
                    what = parameter.description or parameter.kind.value
                    span = invocation.tester.span
                    raise refusal(
                        "missing-argument", span, tester=tester.name, name=name, what=what
                    )
            elif len(items := passed[name].items) > 1 and parameter.kind is not Kind.ATTRIBUTES:
                raise _wrong_kind(tester, name, "a list", items[1].span)
            elif parameter.kind.from_log:
                arguments[name] = tuple(dict.fromkeys(_role(tester, name, item) for item in items))
            elif isinstance(token := items[0].content, Derived) or token.type == "PATTERN":
                raise _wrong_kind(tester, name, "columns", items[0].span)
            elif token.type == "NAME" and token.value in settings:
                from_settings[name] = token.value
            elif token.type == "NAME" and parameter.kind is Kind.AMOUNT:
                if token.value not in problems.excused:
                    raise _no_setting(token.value, settings, token.span)
            else:
                arguments[name] = _checked(tester, name, setting_value(token), token.span)
    where = passed["where"].items[0].content if "where" in passed else None
    return Call(tester, arguments, where if isinstance(where, Derived) else None, from_settings)


def fill(call: Call, roles: Mapping[str, Role], settings: Mapping[str, Setting]) -> Call:
    """The call with these roles and settings in place of the ones that it had."""
    arguments = dict(call.arguments)
    for name, argument in call.arguments.items():
        parameter = call.tester.parameters[name]
        if isinstance(argument, tuple):
            arguments[name] = filled = tuple(roles.get(role.name, role) for role in argument)
            for role in filled:
                if len(role.sources) > 1 and parameter.kind not in (Kind.ATTRIBUTES, Kind.LABEL):
                    found = f"the {len(role.sources)} columns of `{role.name}`"
                    raise _wrong_kind(call.tester, name, found, role.span, "Bind it to one column.")
        elif name in call.settings:
            setting = settings[call.settings[name]]
            arguments[name] = parameter.default
            if setting.value is not None:
                arguments[name] = _checked(call.tester, name, setting.value, setting.span)
    return replace(call, arguments=arguments)


def roles_of(call: Call) -> Iterator[Role]:
    for argument in call.arguments.values():
        if isinstance(argument, tuple):
            yield from argument


def _by_name(invocation: Invocation, tester: TesterSpec, problems: Problems) -> dict[str, Passed]:
    passed: dict[str, Passed] = {}
    known = [*tester.parameters, "where"]
    for argument in invocation.arguments:
        token = argument.name
        name = "where" if token.type == "WHERE" else token.value
        if name in passed:
            first = passed[name].name.span
            problems.add(refusal("duplicate", token.span, name=name, what="passed", first=first))
        elif name not in tester.parameters and token.type != "WHERE":
            hint = suggest(name, known, "Its arguments are", most=MOST_LISTED)
            problems.add(
                refusal("unknown-argument", token.span, tester=tester.name, name=name, hint=hint)
            )
        passed.setdefault(name, argument)
    return passed


def _role(tester: TesterSpec, name: str, item: Item) -> Role:
    if not isinstance(item.content, Derived) and item.content.type in ("NUMBER", "STRING"):
        hint = "Name a role or a column, in backticks if it has spaces or starts with a digit."
        raise _wrong_kind(tester, name, item.content.written, item.span, hint)
    match source(item):
        case Derived(text=text) | Pattern(glob=text) as inline:
            return Role(text, (inline,), span=item.span)
        case column:
            return Role(column.name, span=item.span)


def _checked(tester: TesterSpec, name: str, value: Amount | str, span: Span | None) -> Amount | str:
    parameter = tester.parameters[name]
    if parameter.kind is Kind.AMOUNT:
        if isinstance(value, str):
            raise _wrong_kind(tester, name, f"`{value}`", span, "Write it like 0.5, -2 or 1%.")
        if name == "margin" and value.value < 0:
            hint = "A margin reaches both ways from zero, so it is never negative."
            raise _wrong_kind(tester, name, f"`{value}`", span, hint)
        return value
    word = str(value)
    if parameter.choices and word not in parameter.choices:
        hint = suggest(word, parameter.choices, "Its values are")
        raise refusal("unknown-value", span, name=name, value=word, hint=hint)
    return word


def _wrong_kind(
    tester: TesterSpec, name: str, found: str, span: Span | None, hint: str = ""
) -> KbevalError:
    what = tester.parameters[name].kind.value
    return refusal(
        "wrong-kind", span, tester=tester.name, name=name, what=what, found=found, hint=hint
    )


def _no_setting(name: str, settings: Collection[str], span: Span) -> KbevalError:
    hint = suggest(name, settings, "The settings are") or f"Add `set {name} = 1%`, or a number."
    return refusal("unknown-setting", span, message=f"there is no setting `{name}`", hint=hint)
