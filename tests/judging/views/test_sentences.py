"""What a verdict says first, and what it leaves to the detail."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.judging.advice import _each_column_once
from kbeval.judging.verdict import Step
from kbeval.model.formulas import Statement
from kbeval.model.text import percent
from kbeval.testers.base.claims import Move, Size

SIZE = 8_000


def trial(lift=0.2, **more):
    """The control's mean is exactly 10, and the other arm's `lift` times more."""
    noise = np.random.default_rng(3).normal(0, 2, SIZE // 2).repeat(2)
    treated = np.arange(SIZE) % 2
    return pd.DataFrame(
        {
            "arm": np.where(treated, "New page", "control"),
            "spend": 10 * (1 + lift * treated) + noise - noise.mean(),
            **more,
        }
    )


def judge(log, given=("randomised",), **options):
    return kbeval.judge("experiment", log, {"outcome": "spend"}, given=list(given), **options)


def flat(verdict):
    return " ".join(repr(verdict).split())


def test_the_first_sentence_has_the_metric_its_size_the_control_and_the_dates():
    days = pd.Timestamp("2025-03-01 23:00") + pd.to_timedelta(np.arange(SIZE) // 2 % 14, "D")
    verdict = judge(trial(time=days))
    assert verdict.sentence == (
        "New page raised spend by 20% (19% to 21%) against control, from 2025-03-01 to 2025-03-14."
    )
    assert flat(verdict).startswith(f"{verdict.sentence} Decided: good.")
    assert verdict.to_dict()["sentence"] == verdict.sentence


def test_the_dates_are_those_of_the_rows_that_a_filter_keeps():
    days = pd.Timestamp("2025-03-01") + pd.to_timedelta(np.arange(SIZE) // 2 % 14, "D")
    verdict = judge(trial(time=days), where='time >= "2025-03-05"')
    assert verdict.sentence.endswith("from 2025-03-05 to 2025-03-14.")


def test_the_percent_allows_for_the_error_in_the_base():
    found = judge(trial(lift=2)).conditions["lift"]
    error = 2 / math.sqrt(SIZE / 2)  # of each mean
    by_delta_method = 1.96 * 3 * math.hypot(error / 30, error / 10)
    assert np.ptp(found.relative_interval) / 2 == pytest.approx(by_delta_method, rel=0.05)
    assert np.ptp(found.relative_interval) > 2 * np.ptp(found.interval) / 10


def test_no_effect_is_claimed_without_its_assumption():
    sentence = judge(trial(), given=()).sentence
    assert sentence.startswith("It is not known whether New page changed spend: the log shows +20%")
    assert "raised" not in sentence


@pytest.mark.parametrize(
    ("lift", "margin", "said"),
    [
        (-0.2, "1%", "New page lowered spend by 20% (19% to 21%) against control."),
        (0.0, "5%", "which is too little to matter."),
        (0.0, "0.1%", "It is not known whether New page raised or lowered spend"),
        (0.05, "5%", "which may be too little to matter."),
    ],
)
def test_the_sentence_is_no_surer_than_the_verdict(lift, margin, said):
    assert said in judge(trial(lift), settings={"margin": margin}).sentence


def test_a_rise_is_never_called_negative():
    verdict = judge(trial(), settings={"better": "lower"})
    assert verdict.scenario == "bad"
    assert "lift is higher (worse)" in flat(verdict)
    assert "negative" not in flat(verdict) + verdict._repr_html_()


def test_only_the_assumptions_in_use_are_to_be_believed():
    verdict = judge(trial(), given=["randomised", "parallel_trends"])
    rests_on = verdict.to_dict()["rests_on"]
    assert rests_on["assumed"] == ["randomised"]
    assert "every_unit_logged" in rests_on["checked"]
    assert "parallel_trends" not in repr(verdict)
    assert "parallel_trends" in flat(replace(verdict, detail=True)).partition("not needed:")[2]


def test_what_played_no_part_is_left_to_the_detail():
    plain, detailed = judge(trial()), judge(trial(), detail=True)
    for words in ("R X O", "diff_in_diff", "rows_grouped", "experiment.kb:"):
        assert words not in repr(plain) + plain._repr_html_()
        assert words in repr(detailed)
        assert words in detailed._repr_html_()
    assert plain.to_dict() == detailed.to_dict()
    assert "sample_ratio_mismatch can't be measured: not checked" in flat(plain)


def test_a_check_that_is_overruled_stays_in_sight():
    log = pd.DataFrame({"arm": ["control", "b"], "spend": [500, 700], "trials": [10_000] * 2})
    verdict = judge(log, given=["randomised", "trials_are_units"])
    assert verdict.scenario == "good"
    assert "totals_of_trials is true" in repr(verdict)


def test_segments_that_differ_lead_and_the_rest_are_counted():
    shop = np.arange(SIZE) // 2 % 10
    lift = np.select([shop == 7, shop == 4, shop == 2], [-0.3, -0.1, 0.9], 0.1)
    verdict = judge(trial(lift, shop=[f"shop{n}" for n in shop]), by="shop")
    lines = repr(verdict).partition("Groups:")[2].splitlines()
    assert [line.split()[0] for line in lines[2:5]] == ["shop7", "shop4", "shop2"]
    assert lines[5].strip() == "The rest: 7 good. --detail lists them."
    assert "shop9" in repr(replace(verdict, detail=True))


def test_rules_with_no_effect_line_quote_what_decided(tmp_path):
    (path := tmp_path / "own.kb").write_text(
        "scenarios rich, poor\ncondition enough = level(of: spend, against: 8, margin: 1%)\n"
        "if rich then enough is positive\nif poor then enough is not positive"
    )
    sentence = kbeval.judge(path, trial(0)).sentence
    assert sentence.startswith("Spend, at 10.0, is 25% higher (24% to 26%) than 8")


def test_a_difference_is_an_effect_only_on_an_effect_line(tmp_path):
    (path := tmp_path / "own.kb").write_text(
        "scenarios ahead, behind\ncondition gap = difference(of: spend, between: arm)\n"
        "if ahead then gap is positive\nif behind then gap is not positive"
    )
    sentence = kbeval.judge(path, trial()).sentence
    assert sentence == "Spend in New page is 20% higher (19% to 21%) than in control."


def test_an_undecided_test_is_not_sent_to_other_designs():
    verdict = judge(trial(0.01))
    assert [step.kind for step in verdict.next] == ["data"]


def test_a_column_is_asked_for_once():
    def step(condition, *assumed):
        return Step(
            "column", (condition,), f"Bind it. {assumed}", "", roles=("x",), statements=assumed
        )

    steps = [step("a", Statement("fair", True)), step("b"), step("c")]
    assert [each.outlook for each in _each_column_once(steps)] == ["That would measure b and c."]


def test_a_doubt_or_an_open_end_is_said():
    move, size = Move("iOS", "spend", "web"), Size(0.2, 0.1, math.inf, is_share=True)
    assert move.sentence(size, "doubted", None).startswith(
        "iOS may have raised spend by 20% (at least 10%) against web, but"
    )


@pytest.mark.parametrize(
    ("share", "shown"), [(1.179, "118%"), (0.0996, "10%"), (0.087, "8.7%"), (-0.0037, "-0.37%")]
)
def test_a_percent_keeps_two_digits(share, shown):
    assert percent(share) == shown
