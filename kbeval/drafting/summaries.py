"""Recognises rows that each give the count, the mean and the spread of many units."""

import numpy as np

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.common import users
from kbeval.drafting.outcomes import Outcome, meaning_of
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.totals import note_running_totals
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell

_MEAN = words.words_of("mean avg average")
_VARIANCE = words.words_of("variance var")
_DEVIATION = words.words_of("sd std stdev stddev deviation")
_ERROR = words.words_of("se sem stderr")
_OF_CONTROL = words.words_of("c control ctrl a")
_OF_TREATED = words.words_of("t treatment treated test variant b")
_FIGURES = _MEAN | _VARIANCE | _DEVIATION | _ERROR | words.words_of("standard samp sample dev")


def bind_summary(plan: Plan) -> Outcome | None:
    """None, with the plan untouched, for any other log."""
    numbers = [c for c in plan.free if c.is_numeric and not c.named_as_id]
    pairs = [
        (mean, spread)
        for spread in numbers
        if _said(spread) & (_VARIANCE | _DEVIATION | _ERROR) and spread.bounds[0] >= 0
        for mean in numbers
        if mean.words & _MEAN and mean is not spread
        if _said(spread) - _FIGURES in (mean.words - _FIGURES, frozenset())
    ]
    counts = [c for c in numbers if c.is_whole and not c.is_flag and not c.words & _MEAN]
    sizes = named(counts, words.PEOPLE) + [c for c in counts if c.words <= words.COUNTING]
    # A user's row may hold the mean and spread of their own orders.
    if not pairs or not sizes or users(plan.free):
        return None
    (mean, spread), size = max(pairs, key=lambda p: _meaning(p[0]) is words.MONEY), sizes[0]
    plan.bind("outcome", [mean], "Each row's mean, over many units.")
    plan.bind("size", [size], "How many units that is the mean of.")
    plan.bind("variance", [spread], "The variance among them.", _squared(spread, size))
    return Outcome(mean, _meaning(mean), np.nan_to_num(mean.values))


def plan_arms_side_by_side(plan: Plan) -> bool:
    """Both arms' summaries in one row, as `mean_c` and `mean_t`, which no role can take."""
    numbers = [c for c in plan.free if c.is_numeric]
    paired = [
        (control, treated)
        for control in numbers
        if control.words & _OF_CONTROL
        for treated in numbers
        if treated.words & _OF_TREATED
        if control.words - _OF_CONTROL == treated.words - _OF_TREATED
    ]
    means = [pair for pair in paired if pair[0].words & _MEAN]
    if not means or not any(_said(c) & (_VARIANCE | _DEVIATION | _ERROR) for c, _ in paired):
        return False
    plan.rule_base, plan.purpose = "experiment", "Did the change help?"
    first, second = (spell(column.name) for column in means[0])
    question = (
        f"Are {first} and {second} two arms' means? If so, write a row for each arm, with its "
        "name, count, mean and variance, and draft again."
    )
    plan.questions.append(Remark(question))
    return True


def describe_summary(plan: Plan) -> None:
    """Rows of one arm are pooled, so they must be of one metric and of different units."""
    size, arm = plan.column("size"), plan.column("arm")
    assert size
    for column in (c for c in named(plan.free, words.METRIC) if c.is_whole and c.distinct > 1):
        question = f"Does {spell(column.name)} number several metrics? Take one with --where."
        plan.hold("outcome", "several metrics? Choose one with --where", question)
    said = len(plan.remarks)
    note_running_totals(plan, Outcome(size, words.RESPONSE, size.values))
    if len(plan.remarks) == said and size.sample.rows > (arm.distinct if arm else 2):
        question = f"Is each unit in just one row's {spell(size.name)}? If so, say so."
        plan.questions.append(Remark(question, "# given trials_are_units"))


def _said(spread: Profile) -> frozenset[str]:
    """With `std_err` as one word. In `std_errors` it is errors that were counted."""
    parts = spread.words & {"std", "standard"}, spread.words & {"err", "error"}
    return spread.words.difference(*parts) | {"se"} if all(parts) else spread.words


def _meaning(mean: Profile) -> words.Meaning:
    name = mean.words - _FIGURES
    return meaning_of(name) or (words.FAULT if words.FAULT.fit(name) else words.RESPONSE)


def _squared(spread: Profile, size: Profile) -> str:
    name = spell(spread.name)
    if _said(spread) & _ERROR:
        return f"({name} * {name} * {spell(size.name)})"
    return f"({name} * {name})" if spread.words & _DEVIATION else ""
