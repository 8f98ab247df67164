"""Advice is offered only where it is true."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kbeval
from benchmarks.ordinary_metrics import late_orders, visits_by_day
from kbeval import Kind, Measurement
from kbeval.testers.base.measurement import CrossCheck, observed

RULES = """
scenarios good, irrelevant, bad
condition fair, rows_are_units
condition lift = average(of: gain)
condition skewed = exceeds(of: skew)
condition grouped = seen(of: grouping)
if not grouped then rows_are_units
if fair then not skewed
if good and fair and rows_are_units then lift is positive
if irrelevant and fair and rows_are_units then lift is none
if bad and fair and rows_are_units then lift is negative
"""


@kbeval.tester(of=Kind.NUMBER, values=(True, False))
def exceeds(log, *, of):
    return Measurement(kbeval.mean(log, of), 0.5, (True, False, False), alpha=0.001)


@kbeval.tester(of=Kind.NUMBER, values=(True, False))
def seen(log, *, of):
    strength = kbeval.mean(log, of).value
    return observed(strength > 0, "Rows come in groups.", "Bind `unit`.", refutes=strength > 1)


@pytest.fixture
def judge(tmp_path):
    def run(mean, rows=400, skew=0, grouping=0, lasting=False, **options):
        @kbeval.tester(of=Kind.NUMBER)
        def average(log, *, of):
            found = kbeval.mean(log, of)
            check = CrossCheck(replace(found, error=1), "It drifts.", lasting=True)
            return Measurement(found, 0.02, cross_checks=(check,) * lasting)

        (path := tmp_path / "rules.kb").write_text(RULES)
        noise, shop = np.resize([1.0, -1.0], rows), np.arange(rows) < 40
        skews = noise / 10 + skew * shop
        log = pd.DataFrame(
            {"gain": mean + noise, "skew": skews, "grouping": grouping, "shop": shop}
        )
        return kbeval.judge(path, log, testers=[average, exceeds, seen], **options)

    return run


@pytest.mark.parametrize("lean", [0, 0.02, 0.07, -0.11])
def test_a_lean_that_may_be_chance_names_no_verdict_and_the_amount_decides(judge, lean):
    verdict = judge(lean, given=["fair"])
    (step,) = verdict.next
    assert (step.kind, step.verdict) == ("data", None)
    assert not any(word in step.advice for word in ("good", "bad", "would be"))
    assert judge(0.008, 400 + step.more, given=["fair"]).scenario == "irrelevant"


def test_no_data_is_asked_for_where_none_would_decide(judge):
    assert judge(0.5, lasting=True, given=["fair"]).next == ()
    case = late_orders(0)
    assert kbeval.judge(data=case.data, **case.options).next == ()


def test_an_error_that_comes_from_days_asks_for_days():
    case = visits_by_day(0, swing=0.2)
    verdict = kbeval.judge(data=case.data, **case.options)
    assert (verdict.conditions["it"].units, verdict.conditions["it"].unit) == (28, "day")
    assert verdict.next[0].unit == "day"
    assert "More users from the same days would not do" in verdict.next[0].advice


def test_an_assumption_that_a_check_refutes_in_any_part_is_not_offered(judge):
    assert [step.conditions for step in judge(0.5, by="shop").next] == [("fair",)]
    assert judge(0.5, skew=20).next == ()
    assert judge(0.5, skew=1, by="shop").next == ()


def test_an_observation_gives_its_remedy_and_the_assumption_unless_it_refutes_it(judge):
    remedy, assumption = judge(0.5, grouping=1, given=["fair"]).next
    assert (remedy.advice, assumption.conditions) == ("Bind `unit`.", ("rows_are_units",))
    assert [s.advice for s in judge(0.5, grouping=2, given=["fair"]).next] == ["Bind `unit`."]
    assert "Looked for, and not found: grouped" in repr(replace(judge(0.5), detail=True))


def test_a_remedy_names_the_assumption_that_it_also_takes(judge):
    (step,) = judge(0.5, grouping=2).next
    assert step.advice == "Bind `unit`. You would also have to assume `fair`."
