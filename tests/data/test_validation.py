import numpy as np
import pandas as pd
import pytest

from kbeval import KbevalError
from kbeval.data.options import Join

RANDOM = np.random.default_rng(0)


def slots(values):
    return pd.DataFrame({"n": range(len(values)), "at": np.asarray(values).astype(int)})


@pytest.mark.parametrize(
    "scores", [RANDOM.normal(60, 12, 900).clip(0), np.tile(5_000 // np.arange(1, 31), 20)]
)
def test_whole_scores_are_no_positions(read, scores):
    with pytest.raises(KbevalError, match="looks like a score"):
        read(slots(scores), at="POSITION")


@pytest.mark.parametrize(
    "positions",
    [
        np.tile(np.arange(10, 400, 10), 20),
        np.tile(np.arange(21, 61), 20),
        RANDOM.geometric(0.03, 900),
        [*np.tile(np.arange(1, 30), 20), 9_999],
    ],
)
def test_positions_may_start_late_or_have_gaps(read, positions):
    assert read(slots(positions), at="POSITION").intake.rows_used == len(positions)


def test_minus_one_is_an_unknown_position(read):
    log = read(slots([1, 2, -1, 3, -1]), at="POSITION")
    assert (log.values, log.intake.left_out) == ([1, 2, 3], {"missing at": 2})


def test_a_join_counts_the_rows_that_it_does_not_use(read):
    people = pd.DataFrame({"who": range(50), "side": ["a", "b"] * 25})
    orders = pd.DataFrame({"who": [1, 1, 2, 7], "paid": [3, 4, 5, 6]})
    log = read(orders, reading={"joins": (Join(people, ("who",)),)}, side="LABEL")
    assert "No row of the log matches 47 rows" in log.intake.notes[0]
