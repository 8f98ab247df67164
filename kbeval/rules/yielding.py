"""A shipped rule base yields a condition's name to any other file that declares it.

Shipped bases gain conditions, and a file that already had the name must keep its meaning. The
shipped condition and its rules live on as `base.name`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kbeval.rules import syntax
from kbeval.rules.files import File
from kbeval.rules.syntax import Claim, Compound, HasValue, Token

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


def yield_names(files: Sequence[File]) -> dict[str, str]:
    """Rewrites the shipped files' statements. Returns each yielded name's qualified form."""
    shipped = [file for file in files if file.base]
    if not shipped:
        return {}
    declared = {file: set(_conditions(file)) for file in files}
    qualified: dict[str, str] = {}
    for file in shipped:
        taken = {name for other in files if other is not file for name in declared[other]}
        clashing = (declared[file] & taken) - set(_KEPT.get(file.base, "").split())
        names = {name: f"{file.base}.{name}" for name in sorted(clashing)}
        qualified = names | qualified
        for reader in (other for other in shipped if other is file or file in other.includes):
            for statements in reader.statements.values():
                statements[:] = [(line, _statement(each, names)) for line, each in statements]
    return qualified


def _conditions(file: File) -> Iterator[str]:
    for _, statement in file.statements.get(syntax.ConditionLine, ()):
        yield from (name.value for name in statement.names)


def _statement(statement: Any, names: Mapping[str, str]) -> Any:
    match statement:
        case syntax.ConditionLine() | syntax.EffectLine():
            return statement._replace(names=[_token(name, names) for name in statement.names])
        case syntax.RuleLine(premise, conclusion):
            return syntax.RuleLine(premise and _claim(premise, names), _claim(conclusion, names))
        case syntax.GivenLine(claims):
            return syntax.GivenLine([_claim(claim, names) for claim in claims])
    return statement


def _claim(claim: Claim, names: Mapping[str, str]) -> Claim:
    if isinstance(claim, Compound):
        return claim._replace(operands=[_claim(operand, names) for operand in claim.operands])
    if isinstance(claim, HasValue):
        return claim._replace(name=_token(claim.name, names))
    return _token(claim, names)


def _token(name: Token, names: Mapping[str, str]) -> Token:
    return name._replace(value=names.get(name.value, name.value))
