"""`include "experiment" as revenue`: a rule base inside another, whose verdict is a condition.

Its rules join the outer ones, with `revenue is good` for its scenario and `revenue.lift` for its
condition. Two modules share no name, so each leaves exactly the values that it would alone.
"""

from dataclasses import replace
from typing import Any, TypeVar

from kbeval.model.formulas import Scenario, Statement
from kbeval.model.roles import Role
from kbeval.model.rules import Condition, Given, RuleBase, Setting
from kbeval.model.spans import Span

_Said = TypeVar("_Said", Given, Role, Setting)


def attach(rules: RuleBase, name: str, module: RuleBase, span: Span) -> RuleBase:
    """`span` is that of the `include` line. Calls are filled when the outer roles are bound."""

    def outer(leaf: Statement | Scenario) -> Statement:
        if isinstance(leaf, Statement):
            return Statement(f"{name}.{leaf.condition}", leaf.value)
        return (
            Statement(f"{name}.{leaf.name}", True) if module.causes else Statement(name, leaf.name)
        )

    inner = [replace(c, name=f"{name}.{c.name}", module=name) for c in module.conditions.values()]
    conditions = {each.name: each for each in (*_verdicts(name, module, span), *inner)}
    own = [
        replace(r.with_leaves(outer), text=f"{name}: {r.text}", module=name) for r in module.rules
    ]
    givens = [_deeper(g, condition=f"{name}.{g.condition}") for g in module.givens.values()]
    return replace(
        rules,
        conditions={**rules.conditions, **conditions},
        rules=(*rules.rules, *own),
        givens={**rules.givens, **{given.condition: given for given in givens}},
        caveats=(*rules.caveats, *module.caveats),
        modules={**rules.modules, name: replace(_placed(module, name, span), included_at=span)},
    )


def _verdicts(name: str, module: RuleBase, span: Span) -> list[Condition]:
    if not module.causes:
        return [Condition(name, module.scenarios, span=span, verdict=True)]
    return [
        Condition(f"{name}.{c}", description=module.meanings.get(c, ""), span=span, verdict=True)
        for c in module.causes
    ]


def _placed(module: RuleBase, name: str, span: Span) -> RuleBase:
    """A message about one of its roles gives the full name, and a line that the user can mend."""
    roles = {
        key: _deeper(role, prefix=f"{name}.{role.prefix}", span=role.span if role.sources else span)
        for key, role in module.roles.items()
    }
    settings = {key: _deeper(setting) for key, setting in module.settings.items()}
    inner = {key: _placed(each, name, span) for key, each in module.modules.items()}
    return replace(module, roles=roles, settings=settings, modules=inner)


def _deeper(said: _Said, **changes: Any) -> _Said:
    """Seen from outside, a prefix has one more module in it."""
    return replace(said, aim=said.aim and said.aim + 1, **changes)
