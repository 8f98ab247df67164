"""A tree's first splits, in the user's names and measured on the held-out rows."""

import numpy as np

from kbeval.model.charts import Node, Tree
from kbeval.model.text import count, join
from kbeval.stats.arrays import Mask
from kbeval.testers.models.attributes import Attribute
from kbeval.testers.models.learners import FEW_LEVELS, Fit, Learner

# What fits a chart on a phone.
_LEVELS_DRAWN, _MOST_NAMES = 2, 3


def first_levels(learner: Learner, fit: Fit, title: str) -> Tree:
    data, tree = learner.data, fit.tree
    outcome, weight = data.outcome[data.held_out], data.weight[data.held_out]
    mean = np.average(outcome, weights=weight)
    priors = weight * np.where(outcome == 1, 1 - mean, mean) if data.binary else weight

    def node(index: int, test: str, rows: Mask, depth: int) -> Node:
        children: tuple[Node, ...] = ()
        if depth < _LEVELS_DRAWN and tree.children_left[index] >= 0:
            left = goes_left(learner, fit, index)
            if (rows & left).any() and (rows & ~left).any():
                tests = _tests(learner, fit.attributes[tree.feature[index]], rows, left)
                children = (
                    node(tree.children_left[index], tests[0], rows & left, depth + 1),
                    node(tree.children_right[index], tests[1], rows & ~left, depth + 1),
                )
        rate = np.average(outcome[rows], weights=priors[rows]) * data.scale
        return Node(test, float(weight[rows].sum() / weight.sum()), float(rate), children)

    rates = "Rates are under balanced priors" if data.binary else "Rates are means"
    caption = f"{rates}, on the held-out half."
    return Tree(title, node(0, "all rows", np.ones(len(outcome), bool), 0), caption)


def first_split(fit: Fit, chart: Tree) -> dict[str, object] | None:
    """For JSON."""
    if not chart.root.children:
        return None
    return {
        "column": fit.attributes[fit.tree.feature[0]].field.label,
        "sides": [{"test": n.test, "share": n.share, "rate": n.rate} for n in chart.root.children],
    }


def goes_left(learner: Learner, fit: Fit, index: int) -> Mask:
    """For each held-out row, at this node."""
    column = learner.column(fit.attributes[fit.tree.feature[index]])[1]
    below = column.astype(float) <= fit.tree.threshold[index]
    return np.where(np.isnan(column), bool(fit.tree.missing_go_to_left[index]), below)


def _tests(learner: Learner, attribute: Attribute, rows: Mask, left: Mask) -> list[str]:
    name, values = attribute.field.label, attribute.values[learner.data.held_out]
    sides = values[rows & left], values[rows & ~left]
    if attribute.levels:
        return [
            f"{name} is {_categories(attribute, np.unique(side).tolist(), rate)}"
            for side, rate in zip(sides, ("lower", "higher"), strict=True)
        ]
    missing = [np.isnan(side) for side in sides]
    if missing[0].all() or missing[1].all():
        return [f"{name} is {'' if gaps.all() else 'not '}missing" for gaps in missing]
    edge = float(np.nanmax(sides[0]))
    text = np.datetime64(int(edge), "s") if attribute.field.type == "time" else f"{edge:.10g}"
    return [
        f"{name} {sign} {text}{' or missing' if gaps.any() else ''}"
        for sign, gaps in zip(("<=", ">"), missing, strict=True)
    ]


def _categories(attribute: Attribute, codes: list[int], rate: str) -> str:
    """Names only a few common values: a report that is passed on should not list ids."""
    named = attribute.levels <= FEW_LEVELS and attribute.sample.is_coded(attribute.field)
    if not named or len(codes) > _MOST_NAMES:
        return f"among {count(len(codes), 'value')} with a {rate} rate"
    names = ["missing", *attribute.sample.levels(attribute.field)]
    return join((names[code] for code in codes), "or")
