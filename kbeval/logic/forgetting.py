"""What constraints say of the other conditions, once some true-or-false ones may be anything."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from kbeval.logic.constraints import FALSE, TRUE, Among, Constraint, conjuncts, gate
from kbeval.logic.sat import too_hard
from kbeval.model.formulas import Value

# Rules between causes can double the result with each cause, and later stages recurse over it.
MOST_ATOMS = 200_000
DEEPEST = 200


def forget(constraints: Iterable[Constraint], hidden: Collection[str]) -> list[Constraint]:
    """Constraints that hold just if some values of the hidden conditions satisfy the given ones."""
    pool = _Pool(hidden)
    pool.add(constraints)
    for _ in hidden:
        name = min(pool.mentions, key=lambda each: len(pool.mentions[each]))
        pool.add(_without(name, pool.take(name)))
    return list(pool.kept)


def _without(name: str, parts: dict[Constraint, set[Value]]) -> list[Constraint]:
    """Ackermann's lemma: let the condition be true wherever all that it implies is."""
    free, implied, wanting = [], [], []
    for part, signs in parts.items():
        if False not in signs:
            wanting.append(part)
            continue
        implied.append(_put(part, name, TRUE, FALSE))
        otherwise = _put(part, name, FALSE, TRUE)
        if True in signs:
            wanting.append(gate(False, [Among(name, frozenset((True,))), otherwise]))
        else:
            free.append(otherwise)
    allowed = gate(True, implied)
    return free + [_put(part, name, allowed, FALSE) for part in wanting]


def _put(part: Constraint, name: str, for_true: Constraint, for_false: Constraint) -> Constraint:
    if not isinstance(part, Among):
        return gate(part.every, [_put(inner, name, for_true, for_false) for inner in part.parts])
    if part.condition != name:
        return part
    if len(part.values) != 1:
        return TRUE if part.values else FALSE
    return for_true if True in part.values else for_false


class _Pool:
    """Constraints, with the values that each asks of each hidden condition."""

    def __init__(self, hidden: Collection[str]) -> None:
        self.kept: dict[Constraint, Collection[str]] = {}
        self.mentions: dict[str, dict[Constraint, set[Value]]] = {name: {} for name in hidden}
        self._atoms_left = MOST_ATOMS

    def add(self, constraints: Iterable[Constraint]) -> None:
        for part in (part for constraint in constraints for part in conjuncts(constraint)):
            self.kept[part] = signs = self._signs(part)
            for name, values in signs.items():
                self.mentions[name][part] = values

    def take(self, name: str) -> dict[Constraint, set[Value]]:
        parts = self.mentions.pop(name)
        for part in parts:
            for other in self.kept.pop(part):
                self.mentions.get(other, {}).pop(part, None)
        return parts

    def _signs(self, part: Constraint) -> dict[str, set[Value]]:
        signs, waiting = defaultdict[str, set[Value]](set), [(part, 0)]
        while waiting:
            inner, depth = waiting.pop()
            self._atoms_left -= 1
            if self._atoms_left < 0 or depth > DEEPEST:
                raise too_hard("what they say of one cause is too long to write out")
            if not isinstance(inner, Among):
                waiting += [(each, depth + 1) for each in inner.parts]
            elif inner.condition in self.mentions:
                signs[inner.condition] |= inner.values
        return signs
