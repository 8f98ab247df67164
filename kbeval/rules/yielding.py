"""A shipped rule base yields a name to any other file that has it for something of its own.

Shipped bases gain conditions, settings and roles, and a file that already had the name must keep
its meaning. The shipped one lives on as `base.name`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kbeval.model.specs import TesterSpec
from kbeval.rules import syntax
from kbeval.rules.files import File
from kbeval.rules.syntax import Item, Token, renamed

# No file could ever declare these beside their base, so to do so is a slip: a `duplicate`.
_KEPT = {
    "clickstream": "follows_links follows_list sources_complete",
    "ctr_revenue": "moves_with_revenue",
    "experiment": "randomised comparable_groups parallel_trends nothing_else_changed lift"
    " diff_in_diff change sample_ratio_mismatch gap_before control_moved",
    "incrementality": "randomised lift bought_through sample_ratio_mismatch holdout_leaks",
    "ranking": "rank_gradient appeal_order beats_shuffle unlogged_signals_harmless complete_log",
    "yang2005": "customer_relevant product_relevant rank",
}
# The settings and roles that came later. Files have always shared the others with their base.
_GAINED = {
    syntax.SetLine: {
        "ignored_arms",
        "unit_outcome",
        "running_totals",
        "absent_units",
        "known_before",
        "cap",
        "quantile",
        "attention",
        "lists_with_outcome",
        "most_stopping",
    },
    syntax.RoleLine: {"strata", "covariates", "size", "variance", "score", "query"},
}


def yield_names(files: Sequence[File], testers: Mapping[str, TesterSpec]) -> dict[str, str]:
    """Rewrites the shipped files' statements. Returns each yielded condition's qualified name."""
    shipped = [file for file in files if file.base]
    if not shipped:
        return {}
    declared = {file: set(_conditions(file)) for file in files}
    passed = _passed_as_own(files, testers)
    qualified: dict[str, str] = {}
    for file in shipped:
        readers = [other for other in shipped if other is file or file in other.includes]
        taken = {name for other in files if other is not file for name in declared[other]}
        clashing = (declared[file] & taken) - set(_KEPT.get(file.base, "").split())
        names = {name: f"{file.base}.{name}" for name in sorted(clashing)}
        qualified = names | qualified
        _rewrite(readers, _statement, names)
        own = {line.name.value for kind in _GAINED for _, line in file.statements.get(kind, ())}
        if file.base in _KEPT:  # a newer base has had its roles and settings from the start
            _rewrite(readers, _arguments, {name: f"{file.base}.{name}" for name in own & passed})
    return qualified


def _rewrite(
    files: Sequence[File], rename: Callable[[Any, Mapping[str, str]], Any], names: dict[str, str]
) -> None:
    for statements in (each for file in files for each in file.statements.values() if names):
        statements[:] = [(line, rename(statement, names)) for line, statement in statements]


def _conditions(file: File) -> Iterator[str]:
    for _, statement in file.statements.get(syntax.ConditionLine, ()):
        yield from (name.value for name in statement.names)


def _calls(file: File) -> Iterator[syntax.Invocation]:
    lines = (line for _, line in file.statements.get(syntax.ConditionLine, ()))
    return (line.domain for line in lines if isinstance(line.domain, syntax.Invocation))


def _passed_as_own(files: Sequence[File], testers: Mapping[str, TesterSpec]) -> set[str]:
    """A `set` or `column` line alone fills the shipped name. So does a call that copies its use."""
    usual = {call.tester.value for file in files if file.base for call in _calls(file)}
    found = set()
    for call in (call for file in files if not file.base for call in _calls(file)):
        tester = testers.get(call.tester.value)
        for argument, items in call.arguments:
            if tester and (parameter := tester.parameters.get(argument.value)):
                words = {t.value for t, _ in items if isinstance(t, Token) and t.type == "NAME"}
                copied = {argument.value} if tester.name in usual else set()
                kind = syntax.RoleLine if parameter.kind.from_log else syntax.SetLine
                found |= (words & _GAINED[kind]) - copied
    return found


def _arguments(statement: Any, names: Mapping[str, str]) -> Any:
    match statement:
        case syntax.SetLine() | syntax.RoleLine():
            return statement._replace(name=_token(statement.name, names))
        case syntax.ConditionLine(domain=syntax.Invocation() as call):
            passed = [
                each._replace(items=[_item(item, names) for item in each.items])
                for each in call.arguments
            ]
            return statement._replace(domain=call._replace(arguments=passed))
    return statement


def _item(item: Item, names: Mapping[str, str]) -> Item:
    content = item.content
    return item._replace(content=_token(content, names)) if isinstance(content, Token) else item


def _statement(statement: Any, names: Mapping[str, str]) -> Any:
    match statement:
        case syntax.ConditionLine() | syntax.EffectLine():
            return statement._replace(names=[_token(name, names) for name in statement.names])
        case syntax.RuleLine(premise, conclusion):
            return syntax.RuleLine(premise and renamed(premise, names), renamed(conclusion, names))
        case syntax.GivenLine(claims):
            return syntax.GivenLine([renamed(claim, names) for claim in claims])
    return statement


def _token(name: Token, names: Mapping[str, str]) -> Token:
    return name._replace(value=names.get(name.value, name.value))
