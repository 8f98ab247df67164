import numpy as np
import pandas as pd
import pytest

from kbeval.stats.forecasts import Calendar, Method, earlier_years, forecast, own_past, windows
from kbeval.stats.synthetic import blend

DAILY = Calendar(7, 364)


def holds(found, truth=0.0):
    low, high = found.effect.interval(0.05)
    return low <= truth <= high


def test_a_forecast_is_a_fading_mean_carried_along_the_line():
    values, times = np.random.default_rng(0).normal(50, 3, 60), np.arange(60)
    origins, weights = np.array([40]), np.exp(times[:40] / 5)
    arguments = values, np.ones(60), origins, windows(60, origins, 10) / 10
    level = np.average(values[:40], weights=weights)
    lever = 44.5 - np.average(times[:40], weights=weights)
    slope = np.polyfit(times[10:40], values[10:40], 1)[0]
    assert forecast(*arguments, Method(5), 30) == pytest.approx([level])
    assert forecast(*arguments, Method(5, "straight"), 30) == pytest.approx([level + slope * lever])


def test_earlier_years_skip_what_is_missing():
    found = earlier_years(np.array([1, 2, 3, np.nan, 0, 0]), 2, 2)
    assert np.isnan(found[:4]).all()
    assert found[4:].tolist() == [2, 2]


@pytest.mark.parametrize("level", [100, 0], ids=["positive", "either sign"])
def test_weekdays_and_a_trend_are_no_effect(level):
    day, rng = np.arange(200), np.random.default_rng(1)
    values = level + day / 4 - 25 + 10 * (day % 7 > 4) + rng.normal(0, 1, 200) + 6 * (day >= 183)
    values[[20, 21, 150, 190]] = np.nan
    found = own_past(values, 183, DAILY)
    assert found.effect.value == pytest.approx(6, abs=1.5)
    assert found.trend != "none"
    assert not holds(found)


@pytest.mark.parametrize("history", [400, 560, 1_200])
def test_a_peak_that_came_last_year_too_is_no_effect(history):
    day, rng = np.arange(-history, 28), np.random.default_rng(2)
    controls = rng.normal(100, 2, (6, len(day)))
    values = rng.normal(100, 2, len(day)) + 30 * (day % 364 < 28)
    assert holds(own_past(values, history, DAILY))
    assert holds(blend(values, controls, history, DAILY).found)


def test_with_years_enough_an_effect_shows_through_the_peak():
    day, rng = np.arange(-1_200, 28), np.random.default_rng(3)
    values = rng.normal(100, 2, len(day)) + 30 * (day % 364 < 28) + 8 * (day >= 0)
    controls = rng.normal(100, 2, (6, len(day)))
    for found in own_past(values, 1_200, DAILY), blend(values, controls, 1_200, DAILY).found:
        assert found.years
        assert holds(found, 8)
        assert not holds(found)


def test_a_blend_finds_the_controls_that_a_series_is_made_of():
    rng = np.random.default_rng(4)
    controls = 100 + rng.normal(0, 2, (60, 150)).cumsum(axis=1) / 2
    treated = (controls[7] + controls[41]) / 2 + 5 * (np.arange(150) >= 130)
    controls[7, 50:53] = np.nan
    fit = blend(treated, controls, 130, Calendar())
    assert set(np.argsort(fit.weights)[-2:]) == {7, 41}
    assert fit.found.effect.value == pytest.approx(5, abs=1)
    assert fit.found.effect.value == pytest.approx(np.mean((treated - fit.found.path)[130:]))


def test_made_up_launches_in_chicago(shared_data):
    wide = pd.read_csv(shared_data / "launches" / "chicago_stations.csv.gz", index_col="date")
    rng, missed, widths = np.random.default_rng(77), [], []
    for first in rng.integers(len(wide) - 210, size=400):
        series = wide.to_numpy().T[rng.permutation(20), first : first + 210]
        found = blend(series[0], series[1:], 182, DAILY).found
        missed.append([not holds(found), not holds(own_past(series[0], 182, DAILY))])
        widths.append(np.ptp(found.effect.interval(0.05)) / 2 / found.path[182:].mean())
    assert np.mean(missed, axis=0).max() <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 400)
    assert np.median(widths) <= 0.05
