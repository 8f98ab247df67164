"""Exports as teams have them: units that come and go, gaps, outages, weeks and daily reruns."""

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.stats.estimates import Estimate


def panel(seed, regions, days=210, growth=0.0):
    """The launch is 28 days before the end."""
    rng = np.random.default_rng(seed)
    day = np.tile(np.arange(days), regions)
    shared = rng.normal(0, 0.02, days)[day] + growth * day - 0.2 * (day % 7 > 4)
    return pd.DataFrame(
        {
            "unit": np.repeat(np.arange(regions), days),
            "day": day,
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "after": (day >= days - 28).astype(int),
            "outcome": 1000 * np.exp(shared + rng.normal(0, 0.03, len(day))),
        }
    )


def judged(log, assumption, **options):
    return kbeval.judge("experiment", log.drop(columns="day"), given=[assumption], **options)


@pytest.mark.parametrize("absent", ["day < 182", "day >= 185"], ids=["joins", "leaves"])
def test_a_region_that_joins_or_leaves_the_export_is_no_effect(absent):
    log = panel(0, 5).query(f"not (unit == 0 and {absent})")
    verdict = judged(log, "trend_continues")
    assert "irrelevant" in verdict.possible
    assert any("join or leave" in note for note in verdict.conditions["against_past"].notes)
    assert judged(log, "trend_continues", settings={"absent_units": "zero"}).status == "decided"


def test_an_effect_shows_in_the_regions_that_stay():
    log = panel(1, 5).query("not (unit == 0 and day < 182)")
    log = log.assign(outcome=log.outcome * (1 + 0.3 * log.after))
    assert judged(log, "trend_continues").scenario == "good"


def test_growth_does_not_make_missing_days_pass_for_zeros():
    log = panel(2, 1, days=600, growth=0.004).drop(columns="unit").query("day % 23 != 5")
    log = log.assign(outcome=log.outcome * (1 + 0.3 * log.after))
    assert judged(log, "trend_continues").scenario == "good"


@pytest.mark.parametrize("regions", [1, 8])
def test_a_dip_just_before_the_launch_is_no_gain_after_it(regions):
    for seed in range(4):
        log = panel(seed, regions)
        wander = np.random.default_rng(seed).normal(0, 0.015, (regions, 210)).cumsum(axis=1)
        log["outcome"] *= np.exp(wander.ravel())
        log.loc[(log.unit == 0) & (log.day == 181), "outcome"] *= 0.05
        log["after"] *= log.unit == 0
        verdict = judged(log, "stable_controls" if regions > 1 else "trend_continues")
        assert verdict.scenario != "good"


def test_a_control_column_with_missing_values_is_not_zero_there():
    wide = panel(3, 5).pivot(index=["time", "day", "after"], columns="unit", values="outcome")
    wide = wide.add_prefix("r").reset_index()
    wide.loc[190:193, ["r1", "r2", "r3"]] = np.nan
    columns = {"outcome": "r0", "covariates": ["r1", "r2", "r3", "r4"]}
    assert abs(judged(wide, "stable_controls", columns=columns).effect.relative) < 0.03


def test_daily_reruns_can_decide_a_launch():
    log = panel(4, 12)
    log["after"] *= log.unit == 0
    log["outcome"] *= 1 + 0.2 * log.after
    fixed, rerun = (judged(log, "stable_controls", sequential=flag) for flag in (False, True))
    assert rerun.scenario == "good"
    assert 1.5 < np.ptp(rerun.effect.interval) / np.ptp(fixed.effect.interval) < 4


def test_numbered_looks_together_keep_the_promise():
    reach = [Estimate(0, 1, 9, 5, look=k).interval(0.05, True)[1] for k in range(1, 201)]
    draws = np.random.default_rng(0).standard_t(5, (20_000, 200))
    assert 0.04 < (np.abs(draws) > reach).any(axis=1).mean() < 0.053


def test_iso_weeks_are_their_mondays():
    log = panel(5, 12, days=60)
    log["after"] *= log.unit < 6
    mondays = pd.Timestamp("2020-06-01") + pd.to_timedelta(7 * log.day, "D")  # 2020 has a week 53
    dated, named = (
        judged(log.assign(time=time), "parallel_trends")
        for time in (mondays, mondays.dt.strftime("%G-W%V"))
    )
    assert named.effect == dated.effect
    assert named.to_dict()["sentence"] == dated.to_dict()["sentence"]
    with pytest.raises(kbeval.KbevalError, match="2021-W53"):
        judged(log.assign(time=np.where(log.day, "2021-W52", "2021-W53")), "parallel_trends")
