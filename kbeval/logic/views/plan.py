"""The text of `plan`."""

from collections.abc import Collection, Iterator
from heapq import heappop, heappush
from itertools import count as counter
from math import floor, inf, log10

from kbeval.logic.plan import Node, Plan
from kbeval.model.formulas import as_word
from kbeval.model.text import count, join, shortened
from kbeval.report.citing import cited
from kbeval.report.paragraphs import section, wrapped

MOST_LINES = 60  # of the tree, unless all of it is asked for
_MOST_NAMED = 4


def lines(plan: Plan) -> Iterator[str]:
    yield from wrapped(_headline(plan))
    if plan.observed:
        yield from wrapped(f"Observed: {join(map(str, plan.observed))}.")
    if any(each.call for each in plan.supposed):
        yield from wrapped("The checks on the log are taken to pass.")
    if plan.not_assumed:
        names = join(plan.not_assumed)
        yield from wrapped(f"Not assumed: {names}. Pass any that holds with --given.")
    if plan.clash:
        yield from section("These cannot all hold:", cited(plan.clash))
    if plan.tree.ask is None and not plan.tree.unfinished:
        return
    shown, whole = _shown(plan.tree, MOST_LINES if plan.abridged else inf)
    yield ""
    yield from _tree(plan.tree, shown, _noun(plan))
    if not whole:
        more = " --all prints more of the tree." if plan.abridged else ""
        yield ""
        yield from wrapped(f"At `...`, give the answers so far with --observed to go on.{more}")


def _noun(plan: Plan) -> str:
    return "combination" if plan.of_causes else "scenario"


def _headline(plan: Plan) -> str:
    left = plan.tree.possible
    if not left:
        return f"Nothing to ask: no {_noun(plan)} is left."
    if len(left) == 1:
        return f"Nothing to ask: only {left[0]} is left."
    if plan.tree.ask is None and not plan.tree.unfinished:
        return f"Nothing to ask: no answer could tell apart {shortened(left, 12)}."
    cost = f"{'about ' * plan.estimated}{_figure(plan.expected_cost, 3 if plan.estimated else 4)}"
    if plan.exact:
        quality = "That is the least possible."
    else:
        quality = f"It is the best plan found; none can cost less than {_below(plan.lower_bound)}."
    among = "combinations of causes" if plan.of_causes else "scenarios"
    return f"Expected cost {cost}, for {len(left):,} equally likely {among}. {quality}"


def _figure(number: float, digits: int) -> str:
    return f"{number:,.0f}" if number >= 10 ** (digits - 1) else f"{number:.{digits}g}"


def _below(bound: float) -> str:
    """Rounded down, so that it is still a bound."""
    step = 10 ** min(0, floor(log10(bound)) - 2) if bound > 0 else 1
    return _figure(floor(bound / step + 1e-9) * step, 3)


def _shown(tree: Node, room: float) -> tuple[set[Node], bool]:
    """The questions that fit, the likeliest first, and whether they are the whole plan."""
    shown, whole, order = set[Node](), True, counter()
    waiting = [(0.0, next(order), tree)]
    while waiting:
        *_, node = heappop(waiting)
        if node.unfinished or (node.then and shown and len(node.then) > room):
            whole = False
        elif node.then:
            shown.add(node)
            room -= len(node.then)
            for below in node.then.values():
                heappush(waiting, (-round(below.chance, 12), next(order), below))
    return shown, whole


def _tree(tree: Node, shown: Collection[Node], noun: str) -> Iterator[str]:
    waiting, described = [("", 0, tree)], set[str]()
    while waiting:
        answer, depth, node = waiting.pop()
        start = "  " * depth + answer
        if node.ask is None or node not in shown:
            yield start + _leaf(node, noun)
            continue
        meaning = "" if node.ask.name in described else node.ask.description
        described.add(node.ask.name)
        cost = f"cost {node.ask.cost:,.12g}" if node.ask.cost != 1 else ""
        notes = ": ".join(filter(None, (cost, meaning)))
        yield f"{start}{node.ask.name}?" + (f"  ({notes})" if notes else "")
        for values, below in reversed(node.then.items()):
            waiting.append((f"{join(map(as_word, values), 'or')}: ", depth + 1, below))


def _leaf(node: Node, noun: str) -> str:
    names = shortened(node.possible, _MOST_NAMED)
    if node.ask or node.unfinished:
        return f"... {count(len(node.possible), noun)} left: {names}"
    return names if len(node.possible) == 1 else f"{names}, which no answer tells apart"
