import numpy as np
import pytest

from kbeval.stats.leaks import reveals_outcome

random = np.random.default_rng(0)
SCORE = random.normal(size=20_000)
CLICK = random.random(len(SCORE)) < 0.03 * np.exp(1.2 * SCORE)
BOOKING = CLICK & (random.random(len(SCORE)) < 0.3)
NOISE = random.normal(size=len(SCORE))


@pytest.mark.parametrize(
    ("values", "outcome"),
    [
        (CLICK * 1.0, BOOKING),
        (BOOKING * 1.0, CLICK),
        (np.where(BOOKING, NOISE, np.nan), BOOKING),
        (np.where(BOOKING, NOISE, np.nan), CLICK),
        (np.where(BOOKING, np.exp(NOISE), 0), CLICK),
        (NOISE + 5 * CLICK, CLICK),
        (CLICK.astype(int) + BOOKING, BOOKING),
    ],
    ids=["click", "booking", "paid", "paid for some", "revenue for some", "dwell", "label"],
)
def test_what_follows_the_outcome_reveals_it(values, outcome):
    assert reveals_outcome(values, outcome)


@pytest.mark.parametrize(
    "values",
    [SCORE, np.round(SCORE), SCORE > 0, NOISE, np.where(NOISE > 0, SCORE, np.nan), 0 * SCORE],
)
def test_what_only_foretells_it_does_not(values):
    assert not reveals_outcome(values * 1.0, CLICK)
