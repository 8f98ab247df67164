import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from kbeval.comparing.clicks import Steps
from kbeval.comparing.filling import Filling
from kbeval.comparing.pairs import Pairs
from kbeval.comparing.scoring import Scorer

FIRST, SECOND = np.array([[1], [0], [0], [0]]), np.array([[2], [0], [0], [0]])


def from_page_zero(session, target):
    return Steps(np.asarray(session), np.zeros(len(target), int), np.asarray(target), 4)


def habitual(rng, sessions):
    """Each session keeps to its favourite target, so its clicks are far from independent."""
    session = np.repeat(np.arange(sessions), rng.geometric(0.2, sessions))
    return from_page_zero(session, rng.choice([1, 2, 3], sessions, p=[0.3, 0.25, 0.45])[session])


def test_intervals_match_clustered_errors_of_statsmodels():
    steps = habitual(np.random.default_rng(0), 5000)
    scorer = Scorer(steps, 0.05)
    first, second = scorer.hits(FIRST), scorer.hits(SECOND)
    for ours, hits in ((scorer.rate(first), first), (scorer.gap(first, second), first - second)):
        model = sm.OLS(hits.steps.astype(float), np.ones(len(steps)))
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": steps.session})
        assert ours.value == pytest.approx(fit.params[0])
        assert (ours.low, ours.high) == pytest.approx(fit.conf_int()[0], abs=5e-4)


def test_intervals_cover_the_truth():
    rng, covered = np.random.default_rng(1), []
    for _ in range(400):
        scorer = Scorer(habitual(rng, 150), 0.05)
        first, second = scorer.hits(FIRST), scorer.hits(SECOND)
        rate, gap = scorer.rate(first), scorer.gap(first, second)
        covered.append((rate.low < 0.3 < rate.high, gap.low < 0.05 < gap.high))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_no_hits_leave_wilsons_interval_on_the_sessions():
    scorer = Scorer(from_page_zero(np.arange(5000) // 5, [3] * 5000), 0.05)
    rate = scorer.rate(scorer.hits(FIRST))
    assert (rate.low, rate.high) == pytest.approx(
        proportion_confint(0, 1000, method="wilson"), abs=2e-5
    )


def test_a_few_sessions_decide_nothing():
    scorer = Scorer(from_page_zero(np.arange(60) // 20, [1] * 60), 0.05)
    assert scorer.gap(scorer.hits(FIRST), scorer.hits(SECOND)).low <= 0


def test_filled_in_clicks_count_and_their_range_stops_at_what_was_observed():
    steps = from_page_zero(np.arange(90_000), [2, 3, 3] * 30_000)
    observed, clicks, low, high = (np.array([n * 1000.0]) for n in (30, 10, 5, 500))
    pair = Pairs.of(np.array([0]), np.array([1]), 4)
    scorer = Scorer(steps, 0.05, Filling(pair, observed, clicks, low, high, 1.0))
    shown, other = scorer.hits(FIRST), scorer.hits(SECOND)
    rate = scorer.rate(shown)
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.1, 5 / 95, 0.25), abs=0.005)
    assert scorer.rate(other).value == pytest.approx(0.3)
    assert scorer.gap(shown, other).high == pytest.approx(0, abs=0.005)
    assert (scorer.filled_in(shown), scorer.filled_in(other)) == (1, 0)
