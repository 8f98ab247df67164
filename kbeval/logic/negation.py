"""When composite rules fail, in the fewest words: the paper's "composite condition"."""

from functools import lru_cache
from typing import Any

from kbeval.logic.constraints import Among, Constraint, atoms
from kbeval.model.formulas import BOOLEAN

MOST_ATOMS = 6  # SymPy's minimiser takes exponential time, and a longer answer would not be read


@lru_cache(maxsize=1024)
def fails_when(constraint: Constraint) -> str:
    """The negation as an `or` of `and`s, or "" where the constraint is atomic or too long."""
    said = {_positive(atom): None for atom in atoms(constraint)}
    if not 1 < len(said) <= MOST_ATOMS:
        return ""
    import sympy

    symbols = {atom: sympy.Symbol(f"x{index}") for index, atom in enumerate(said)}
    words = {}
    for atom, symbol in symbols.items():
        words[symbol], words[~symbol] = _words(atom)

    def expression(part: Constraint) -> Any:
        if isinstance(part, Among):
            return symbols[part] if part in symbols else ~symbols[_positive(part)]
        return (sympy.And if part.every else sympy.Or)(*map(expression, part.parts))

    negation = sympy.simplify_logic(~expression(constraint), form="dnf")
    if not negation.free_symbols:
        return ""
    cases = [
        " and ".join(
            text for literal, text in words.items() if literal in sympy.And.make_args(case)
        )
        for case in sympy.Or.make_args(negation)
    ]
    return ", or ".join(sorted(cases))


def _positive(atom: Among) -> Among:
    return Among(atom.condition, frozenset((True,))) if atom.values == {False} else atom


def _words(atom: Among) -> tuple[str, str]:
    """For the atom and for its negation."""
    if atom.values <= set(BOOLEAN):
        return atom.condition, f"not {atom.condition}"
    values = sorted(map(str, atom.values))
    denial = f"neither {' nor '.join(values)}" if len(values) > 1 else f"not {values[0]}"
    return f"{atom.condition} is {' or '.join(values)}", f"{atom.condition} is {denial}"
