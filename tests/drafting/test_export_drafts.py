"""Launches and switchbacks whose columns have the names that teams give them."""

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.simulate.launch import simulate
from kbeval.simulate.launch_worlds import WORLDS


def log_of(world):
    log = simulate(WORLDS[world], 12, 1).table.to_pandas(date_as_object=False)
    return log.rename(columns={"unit": "store", "time": "date", "outcome": "sales"})


def roles_of(log):
    return {guess.role: guess.columns for guess in kbeval.draft(log).guesses}


def test_a_flag_of_any_name_that_stores_gain():
    log = log_of("stages").rename(columns={"after": "new_checkout"})
    assert roles_of(log)["after"] == ("new_checkout",)
    assert roles_of(log.rename(columns={"store": "user_id"})).get("after") != ("new_checkout",)


def test_a_long_history_is_not_offered_the_assumption_of_no_trend():
    log = log_of("everyone")
    assert "nothing_else_changed" not in kbeval.draft(log).text
    launch = log.date[log.after == 1].min()
    short = kbeval.draft(log[(log.date - launch).dt.days.between(-20, 5)]).text
    assert "nothing_else_changed" in short
    assert "trend_continues" not in short


def test_stores_are_followed_where_all_get_the_change_at_once():
    log = log_of("stages")
    log = log.assign(after=(log.date > log.date.quantile(0.8)).astype(int))
    assert roles_of(log)["unit"] == ("store",)


def test_traffic_beside_a_total_is_offered_as_its_denominator():
    log = log_of("stages")
    assert "# column per = sessions" in kbeval.draft(log.assign(sessions=log.index + 900)).text


def test_iso_weeks_are_the_time():
    log = log_of("stages")
    weeks = log.date.min() + 7 * (log.date - log.date.min())
    assert roles_of(log.assign(date=weeks.dt.strftime("%G-W%V")))["unit"] == ("store",)


@pytest.mark.parametrize("cities", [1, 3])
def test_a_row_for_each_block_is_a_switchback(cities):
    rng, hours = np.random.default_rng(0), pd.date_range("2024-03-04", periods=120, freq="h")
    log = pd.DataFrame({"city": np.repeat(list("xyz")[:cities], 120), "hour": [*hours] * cities})
    log["variant"] = rng.choice(["control", "treatment"], len(log))
    log["revenue"] = rng.gamma(9, size=len(log))
    assert roles_of(log)["unit"] == ("city", "hour")[-min(cities, 2) :]
    assert "# given no_carry_over" in kbeval.draft(log).text


def test_both_arms_in_one_row_are_not_taken_for_one():
    names = [f"{what}_{arm}" for what in ("count", "mean", "variance") for arm in "ct"]
    log = pd.DataFrame(np.random.default_rng(0).gamma(9, size=(30, 6)), columns=names)
    draft = kbeval.draft(log.assign(variant_id=log.index % 3))
    assert not draft.guesses
    assert "a row for each arm" in draft.questions[0]
