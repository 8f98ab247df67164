"""The `effect` line, and the main number that it gives a verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval import KbevalError, Kind, Measurement
from kbeval.testers.base.measurement import CrossCheck, observed

RULES = """
scenarios up, other
role extra optional
condition fair, steady, rows_are_units
condition first = gain(of: gain)
condition second = gain(of: (gain * 2))
condition absent = gain(of: extra)
condition grouped = flagged(of: flag)
if not grouped then rows_are_units
if up and fair and rows_are_units then first is positive
if other and fair and rows_are_units then first is not positive
if up and steady then second is positive
if up then absent is positive
effect absent, first, second
"""


@kbeval.tester(of=Kind.NUMBER)
def gain(log, *, of):
    found = kbeval.mean(log, of)
    wider = CrossCheck(replace(found, error=found.error * 3), "Days differ.", widens=True)
    share = replace(found, value=found.value / 10, error=found.error / 10)
    return Measurement(found, 0.1, cross_checks=(wider,), metric="gain per row", relative=share)


@kbeval.tester(of=Kind.NUMBER, values=(True, False))
def flagged(log, *, of):
    return observed(kbeval.mean(log, of).value > 0, "Rows come in groups.", "Bind `unit`.")


@pytest.fixture
def judge(tmp_path):
    def run(given, flag=0, own="", **options):
        (tmp_path / "base.kb").write_text(RULES)
        (tmp_path / "own.kb").write_text(f'include "base"\n{own}')
        values = np.random.default_rng(0).normal(1, 1, 900)
        log = pd.DataFrame({"gain": values, "flag": flag, "shop": np.arange(900) % 2})
        return kbeval.judge(
            tmp_path / "own.kb", log, testers=[gain, flagged], given=given, **options
        )

    return run


@pytest.mark.parametrize(
    ("given", "flag", "condition"),
    [
        ([], 0, None),
        (["fair"], 0, "first"),
        (["steady"], 0, "second"),
        (["steady", "fair"], 0, "first"),
        (["fair"], 1, None),
        (["fair", "rows_are_units"], 1, "first"),
        (["steady", "fair"], 1, "second"),
    ],
)
def test_it_is_the_first_that_the_verdict_may_use(judge, given, flag, condition):
    effect = judge(given, flag).effect
    assert (effect and effect.condition) == condition


def test_it_is_the_printed_interval_and_each_group_has_its_own(judge):
    found = judge(["fair"], by="shop").to_dict()
    for part in (found, *found["groups"]):
        effect, evidence = part["effect"], part["conditions"]["first"]
        assert effect == {
            "condition": "first",
            "metric": "gain per row",
            "estimate": evidence["estimate"],
            "interval": evidence["interval"],
            "relative": pytest.approx(evidence["estimate"] / 10, rel=1e-4),
            "relative_interval": pytest.approx([e / 10 for e in evidence["interval"]], rel=1e-4),
        }


def test_an_including_files_line_wins(judge):
    assert judge(["fair", "steady"], own="effect second").effect.condition == "second"


def test_several_arms_have_one_each(tmp_path):
    (path := tmp_path / "arms.kb").write_text('include "experiment"\neffect lift')
    arm = np.arange(3_000) % 3
    outcome = np.random.default_rng(0).normal(10 + arm)
    log = pd.DataFrame({"arm": np.array(["control", "b", "c"])[arm], "outcome": outcome})
    verdict = kbeval.judge(path, log, given=["randomised"])
    assert verdict.effect is None
    assert [round(group.effect.estimate) for group in verdict.groups] == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        'scenarios (none,\n effect "It helps")',
        "scenarios a, b\ncondition c,\n effect cost 2\nif a then effect",
        "scenarios a, b\ncondition effect = effect(of: effect, on: x)\neffect effect",
    ],
)
def test_the_word_is_not_reserved(tmp_path, text):
    (path := tmp_path / "rules.kb").write_text(text)
    rules = kbeval.load(path)
    assert "effect" in (*rules.scenarios, *rules.conditions)


@pytest.mark.parametrize(
    ("own", "code"),
    [("effect frist", "unknown-name"), ("effect first\neffect second", "duplicate")],
)
def test_a_faulty_line_is_refused(judge, own, code):
    with pytest.raises(KbevalError, match=code):
        judge([], own=own)


@pytest.mark.parametrize(
    ("given", "gap", "quoted"),
    [
        (["parallel_trends", "comparable_groups"], 0, ("lift", 2)),
        (["parallel_trends"], 5, ("diff_in_diff", 2)),
        (["comparable_groups"], 5, None),  # refuted by the gap
    ],
)
def test_an_experiment_quotes_the_design_that_was_assumed(given, gap, quoted):
    rng = np.random.default_rng(0)
    arm, after = rng.integers(2, size=(2, 4_000))
    outcome = rng.normal(10 + gap * arm + after + 2 * arm * after)
    log = pd.DataFrame({"arm": arm, "after": after, "outcome": outcome})
    effect = kbeval.judge("experiment", log, given=given).effect
    assert (effect and (effect.condition, round(effect.estimate))) == quoted
