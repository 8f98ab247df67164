"""The general testers on logs whose rows are not what the plain formulas take them for."""

import numpy as np
import pandas as pd
import pytest

import kbeval
from benchmarks.cases import outcome
from benchmarks.ordinary_metrics import WORLDS, joined, late_orders
from tests.testers.fitting import measure


@pytest.mark.parametrize("world", WORLDS)
def test_the_truth_stays_and_is_found_where_the_log_holds_it(world):
    found = [outcome(WORLDS[world](seed)) for seed in range(3)]
    assert found.count("wrong") <= 1
    assert "asked" not in found
    assert found.count("right") >= 2 or not WORLDS[world](0).decidable


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    "call",
    [
        "level(of: takings)",
        "effect(of: takings, on: budget)",
        "correlation(of: takings, with: budget)",
    ],
)
def test_a_joined_total_counts_once_a_day(call, dated):
    case = joined(1, call, dated=dated)
    assert kbeval.judge(data=case.data, **case.options).conditions["it"].units == 35


def test_a_joined_total_is_not_multiplied_by_its_rows():
    log = joined(1, "").data
    call = "correlation(of: takings, with: budget)"
    once = measure(call, log.drop_duplicates()).estimate.value
    assert measure(call, log).estimate.value == pytest.approx(once)
    assert measure("level(of: takings)", log).estimate.value == pytest.approx(
        log.drop_duplicates().takings.mean()
    )


def test_a_price_list_is_in_doubt_until_declared_or_dated():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"price": rng.choice([4.99, 9.99, 14.5, 30, 55, 70], 5_000)})
    dates = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(30, size=5_000), "D")
    doubted = measure("level(of: price, against: 25)", log).read(0.05)
    assert len(doubted.values) == 3
    assert "repeats: chance" in doubted.notes[0]
    for extra, frame in ((", repeats: chance", log), ("", log.assign(time=dates))):
        found = measure(f"level(of: price, against: 25{extra})", frame)
        assert found.read(0.05).values == ("positive",)


def test_a_column_called_time_that_is_none_can_be_set_aside():
    log = {"time": np.random.default_rng(0).gamma(9, 1, 500)}
    assert measure("level(of: time, against: 5, over: [])", log).read(0.05).values == ("positive",)


def test_a_pattern_still_holds_the_item_fixed():
    rng = np.random.default_rng(0)
    item = rng.integers(10, size=2_000)
    log = {"item": item, "x": item + rng.normal(size=2_000), "y": rng.poisson(1 + item)}
    named, matched = (measure(f"effect(of: y, on: x, given: {g})", log) for g in ("item", "it*"))
    assert matched.estimate.value == pytest.approx(named.estimate.value)


def test_late_orders_leave_the_line_level_and_say_why():
    case = late_orders(0)
    verdict = kbeval.judge(data=case.data, **case.options)
    assert abs(verdict.effect.relative) < 0.05
    assert any("are low" in note for note in verdict.conditions["it"].notes)
