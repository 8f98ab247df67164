"""Yang and Padmanabhan's definitions and their Figure 1. The fast searches are tested on these."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from kbeval.logic.knowledge import Knowledge
from kbeval.model.formulas import Statement


def fits(knowledge: Knowledge, statements: Collection[Statement]) -> bool:
    """Whether the knowledge and the statements can hold together."""
    findings = {statement.condition: (statement.value,) for statement in statements}
    return len(findings) == len(statements) and knowledge.admits(findings)


def distinguishes(
    statements: Collection[Statement], target: Knowledge, rivals: Sequence[Knowledge]
) -> bool:
    """Definition 1: the statements fit the target and no rival."""
    return fits(target, statements) and not any(fits(rival, statements) for rival in rivals)


def levelwise(
    statements: Sequence[Statement], target: Knowledge, rivals: Sequence[Knowledge]
) -> Iterator[tuple[Statement, ...]]:
    """Definition 2: every minimal distinguishing set, smallest first, in the manner of Apriori.

    Unlike Figure 1, a set grows by one statement at a time, only if all its subsets are still
    open, and is tested against a rival's whole knowledge and not rule by rule.
    """
    level: list[tuple[Statement, ...]] = [()]
    while level:
        still_open = {}
        for chosen in level:
            if distinguishes(chosen, target, rivals):
                yield chosen
            elif fits(target, chosen):
                still_open[chosen] = True
        level = [
            (*chosen, extra)
            for chosen in still_open
            for extra in statements
            if all(part in still_open for part in combinations((*chosen, extra), len(chosen)))
            and (not chosen or statements.index(extra) > statements.index(chosen[-1]))
        ]
