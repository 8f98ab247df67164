import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.simulate.movement import simulate
from kbeval.simulate.movement_worlds import WORLDS

START = pd.Timestamp("2025-01-06")


def judged(log, segments=("platform", "country", "channel"), **options):
    return kbeval.judge("movement", log, {"segments": list(segments)}, **options)


def present(verdict):
    return {cause for cause, state in verdict.causes.items() if state == "present"}


def totals(world="none", visits=50_000):
    return simulate(WORLDS[world], visits, 0).to_pandas()


def visits(weeks=7, rows=150_000):
    """A row for each visit, on two platforms. Nothing changes."""
    random = np.random.default_rng(0)
    day = random.uniform(0, 7 * weeks, rows)
    platform = random.choice(["app", "web"], rows)
    return pd.DataFrame(
        {
            "time": START + pd.to_timedelta(day, unit="D"),
            "after": day >= 7 * (weeks - 1),
            "platform": platform,
            "user": random.integers(0, 50_000, rows),
            "outcome": (random.random(rows) < np.where(platform == "app", 0.3, 0.1)) * 1,
        }
    )


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_shows_its_causes_and_no_other(name):
    assert present(judged(totals(name))) == WORLDS[name].causes


def test_the_parts_match_a_decomposition_by_hand():
    days = pd.date_range(START, periods=70)
    rows = [
        (day, day >= days[-7], kind, *(after if day >= days[-7] else before))
        for day in days
        for kind, before, after in [
            ("a", (50_000, 5_000), (30_000, 3_000)),
            ("b", (30_000, 1_500), (50_000, 2_500)),
            ("c", (20_000, 1_000), (20_000, 600)),
        ]
    ]
    log = pd.DataFrame(rows, columns=["time", "after", "kind", "trials", "outcome"])
    verdict = judged(log, ["kind"])
    mix, segment = (verdict.conditions[n].details for n in ("mix_shifted", "segment_changed"))
    # Of 7,500 a day, 1,000 go with the traffic from a to b, and 400 within c.
    assert (mix["share"], segment["share"]) == pytest.approx((10 / 14, 4 / 14), abs=1e-3)
    assert (mix["segment"], segment["segment"]) in [(f"kind = {k}", "kind = c") for k in "ab"]
    assert present(verdict) == {"mix", "one_segment"}


def test_a_crossing_of_two_columns_is_named():
    log = totals(visits=200_000)
    inside = (log.after == 1) & (log.platform == "ios") & (log.country == "us")
    verdict = judged(log.assign(outcome=log.outcome.mask(inside, log.outcome // 2)))
    assert present(verdict) == {"one_segment"}
    named = verdict.conditions["segment_changed"].details["segment"]
    assert named == "platform = ios and country = us"


def test_of_two_segments_the_one_that_left_its_rate_is_named():
    log = visits()
    halved = log.outcome * ~(log.after & (log.platform == "web") & (log.index % 2 == 0))
    verdict = judged(log.assign(outcome=halved), ["platform"])
    assert present(verdict) == {"one_segment"}
    assert verdict.conditions["segment_changed"].details["segment"] == "platform = web"


def test_rows_logged_twice_are_no_shift_in_the_mix():
    log = visits()
    twice = pd.concat([log, log[log.after & (log.platform == "app")]])
    twice["event"] = range(len(twice))  # rows that agree in every column are dropped when read
    assert present(judged(twice, ["platform"])) == {"logging"}


def test_blank_outcomes_are_no_shift_in_the_mix():
    log = visits()
    log["outcome"] = log.outcome.mask(log.after & (log.platform == "app") & (log.index % 2 == 0))
    assert present(judged(log, ["platform"], settings={"missing_outcome": "drop"})) == {"logging"}


def test_a_week_with_no_known_outcome_is_a_break():
    log = totals().assign(outcome=lambda x: x.outcome.mask(x.after == 1))
    assert present(judged(log, settings={"missing_outcome": "drop"})) == {"logging"}


def test_one_robot_is_no_cause():
    log = visits()
    robot = log[log.after & (log.platform == "web")].head(1_500).assign(user=-1, outcome=1)
    assert present(judged(pd.concat([log, robot]), ["platform"])) == set()


def test_a_weekend_is_held_against_weekends():
    log = totals()
    log["outcome"] //= np.where(pd.to_datetime(log.time).dt.day_of_week > 4, 2, 1)
    log["after"] = (log.time >= sorted(set(log.time))[-2]) * 1
    assert present(judged(log)) == set()


def test_weekly_totals_serve():
    log = totals("mix-and-segment")
    log["time"] = pd.to_datetime(log.time).dt.to_period("W").dt.start_time
    weekly = log.groupby(["time", "after", "platform", "country", "channel"], as_index=False).sum()
    assert present(judged(weekly)) == {"mix", "one_segment"}


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (lambda log: log[log.time >= sorted(set(log.time))[-21]], "takes 3 whole weeks"),
        (lambda log: log.assign(after=0), "no day is wholly after"),
        (lambda log: log.assign(after=log.index % 2), "no one date"),
        (lambda log: log.assign(country=log.after.astype(str)), "new value of `country`"),
        (lambda log: log.assign(outcome=0), "no outcome before"),
        (lambda log: log.assign(outcome=log.outcome * (1 - log.after)), "no day to compare"),
    ],
)
def test_what_cannot_be_compared_is_declined(changed, reason):
    verdict = judged(changed(totals()))
    assert reason in verdict.conditions["all_changed"].reason
    assert verdict.causes["across_the_board"] == "unknown"


def test_an_id_is_no_segment():
    with pytest.raises(kbeval.KbevalError, match="more than 300 different values"):
        judged(visits(rows=2_000).rename(columns={"user": "cookie"}), ["cookie"])


def test_init_drafts_it_or_offers_it(tmp_path):
    log = totals("mix").rename(columns={"trials": "sessions", "outcome": "orders"})
    assert 'include "movement" with segments' in kbeval.draft(log).text.replace("\n#", "")
    (rules := tmp_path / "why.kb").write_text(kbeval.draft(log.drop(columns="after")).text)
    assert present(kbeval.judge(rules, log)) == {"mix"}


def test_a_renamed_value_is_no_shift_in_the_mix():
    log = totals()
    for platform in log.platform.unique():
        renamed = log.platform.mask((log.after == 1) & (log.platform == platform), "Other")
        assert present(judged(log.assign(platform=renamed))) == {"logging"}


@pytest.mark.parametrize("query", ["platform == 'ios'", "trials >= 0"])
def test_an_old_outage_does_not_hide_a_new_one(query):
    log = totals()
    days = np.sort(log.time.unique())
    down = log.eval(query) & log.time.isin([days[10], *days[-3:]])
    assert present(judged(log.assign(outcome=log.outcome.mask(down, 0)))) == {"logging"}


def test_an_old_outage_is_no_part_of_the_swing_and_a_weekly_closing_is_no_break():
    log = totals()
    days = np.sort(log.time.unique())
    fallen = log.outcome.mask(log.after == 1, (log.outcome * 0.85).round())
    for closed in (days[10:11], days[::7]):
        verdict = judged(log.assign(outcome=fallen.mask(log.time.isin(closed), 0)))
        assert present(verdict) == {"across_the_board"}
