"""`plan`: the tree of questions that tells the scenarios apart at the least expected cost."""

import random
from collections.abc import Collection
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from math import inf

from kbeval.logic import trees
from kbeval.logic.clashes import smallest_clash
from kbeval.logic.contenders import contenders, knowing, scaffolding, switched_off
from kbeval.logic.knowledge import Findings, Knowledge, knowledge_of
from kbeval.logic.plan import Node, Plan
from kbeval.logic.sat import too_hard
from kbeval.logic.sealing import sealed
from kbeval.logic.situations import Inquiry, Situation
from kbeval.logic.threads import one_thread
from kbeval.model.errors import error
from kbeval.model.rules import Condition, RuleBase

MOST_SCENARIOS, MOST_CELLS = 5_000, 20_000_000  # cells are scenarios times statements
MOST_QUESTIONS = 5_000  # in the tree as it is written out; open answers can make it exponential
_PATHS = 500  # sampled below the unfinished leaves
_WORK = 30_000_000  # to write the tree out, and again to sample it


@one_thread()
def plan(rules: RuleBase) -> Plan:
    observed, rules = tuple(rules.observed.values()), sealed(rules)
    knowledge = contenders(rules)
    standing = {name: known for name, known in knowledge.items() if known.consistent}
    result = Plan(
        rules.name, Node(tuple(standing), 1), observed=observed, of_causes=bool(rules.causes)
    )
    if not standing:
        return replace(result, clash=smallest_clash(list(knowledge.values()), {}))
    unasked = scaffolding(rules)
    askable = {name for name, each in rules.conditions.items() if not each.verdict} - {*unasked}
    if len(standing) == 1 or not askable:
        return result
    off = switched_off(standing, unasked)
    declared = (
        rules.conditions[name] for name in off if name not in {*rules.givens, *rules.observed}
    )
    result = replace(result, supposed=tuple(declared))
    inquiry = _searched({name: knowing(known, off) for name, known in standing.items()}, askable)
    start = inquiry.start
    tree, cost, cut = _written(inquiry)
    estimated = bool(cut) and start.high == inf
    if cut:
        cost = cost + _sampled(inquiry, cut) if estimated else start.high
    low = trees.lower_bound(inquiry, cost)
    exact = not estimated and trees.meets(low, cost)
    cost = _tidy(max(cost, low) if estimated else cost)
    return replace(
        result,
        tree=tree,
        expected_cost=cost,
        lower_bound=cost if exact else _tidy(low),
        exact=exact,
        estimated=estimated,
    )


@one_thread()
def next_question(
    rules: RuleBase, findings: Findings, askable: Collection[str]
) -> Condition | None:
    """The first of the best plan that asks only those conditions, if any answers could help."""
    knowledge = {name: knowing(known, findings) for name, known in knowledge_of(rules).items()}
    standing = {name: known for name, known in knowledge.items() if known.consistent}
    if len(standing) < 2 or not askable:
        return None
    inquiry = _searched(standing, askable)
    if inquiry.start.finished:
        return None
    return inquiry.conditions[trees.first_question(inquiry.start)]


def _searched(standing: dict[str, Knowledge], askable: Collection[str]) -> Inquiry:
    """With enough known of its start to take the first step."""
    statements = sum(map(len, next(iter(standing.values())).all_values.values()))
    if len(standing) > MOST_SCENARIOS or len(standing) * statements > MOST_CELLS:
        raise error(
            "too-large",
            f"{len(standing):,} scenarios on {statements:,} statements are too many to plan for",
            hint=f"The limits are {MOST_SCENARIOS:,} scenarios, and {MOST_CELLS:,} for both "
            "multiplied. Rule some out with --observed.",
        )
    inquiry = Inquiry(standing, askable)
    start = inquiry.start
    if not trees.attempt(inquiry, _WORK, lambda: start.finished or start.questions):
        raise too_hard("it is unclear whether any answers would tell the scenarios apart")
    trees.search(inquiry)
    return inquiry


def _written(inquiry: Inquiry) -> tuple[Node, float, dict[Node, Situation]]:
    """The likeliest part of the tree, its expected cost, and its unfinished leaves."""
    cut: dict[Node, Situation] = {}
    waiting: list[tuple[float, int, int, int, Node]] = []
    order, cost = count(), 0.0

    def leaf(situation: Situation, end: bool, chance: float, copies: int, depth: int) -> Node:
        node = Node(tuple(inquiry.scenarios[n] for n in situation.scenarios), chance)
        if not end:
            node.unfinished, cut[node] = True, situation
            heappush(waiting, (-round(chance / copies, 12), next(order), copies, depth, node))
        return node

    def grow() -> None:
        nonlocal cost
        room, statements = MOST_QUESTIONS, inquiry.prospects.numbering.statements
        while waiting:
            *_, copies, depth, node = heappop(waiting)
            if copies > room or depth == trees.DEEPEST:
                continue
            question = trees.first_question(cut[node])
            branches = sorted(cut[node].branches(question), key=lambda branch: branch.statements)
            ended = [branch.then.finished for branch in branches]  # the work may run out here
            for (numbers, chance, then), end in zip(branches, ended, strict=True):
                below = leaf(then, end, node.chance * chance, copies * len(numbers), depth + 1)
                node.then[tuple(statements[n].value for n in numbers)] = below
            node.ask, node.unfinished = inquiry.conditions[question], False
            room, cost = room - copies, cost + node.chance * node.ask.cost
            del cut[node]

    tree = leaf(inquiry.start, inquiry.start.finished, 1, 1, 0)
    trees.attempt(inquiry, _WORK, grow)
    return tree, cost, cut


def _sampled(inquiry: Inquiry, cut: dict[Node, Situation]) -> float:
    """What the unfinished leaves add to the expected cost, by following seeded paths to the end."""
    draw, chances, costs = random.Random(0), [node.chance for node in cut], list[float]()

    def follow() -> None:
        for situation in draw.choices(list(cut.values()), chances, k=_PATHS):
            cost = 0.0
            while not situation.finished and situation.high == inf:
                question = trees.first_question(situation)
                branches = situation.branches(question)
                cost += inquiry.conditions[question].cost
                situation = draw.choices(branches, [branch.chance for branch in branches])[0].then
            costs.append(cost + situation.high)

    if not trees.attempt(inquiry, _WORK, follow) and not costs:
        raise too_hard("not one run of questions could be followed to its end")
    return sum(chances) * sum(costs) / len(costs)


def _tidy(cost: float) -> float:
    return float(f"{cost:.12g}")
