import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from kbeval.stats.arrays import mid_ranks
from kbeval.stats.shrinkage import held_out_means
from kbeval.testers.models.attributes import prepare
from tests.testers.fitting import take

ROWS = 400
RNG = np.random.default_rng(0)
REPEATING = RNG.integers(1, 40, ROWS)
READINGS = {
    "price": (RNG.normal(size=ROWS), "quantity"),
    "paid": (REPEATING, "both"),
    "stars": (REPEATING % 5, "quantity"),
    "cents": (RNG.choice(10**7, ROWS, replace=False), "quantity"),
    "only_present": ([1, None] * (ROWS // 2), "quantity"),
    "item_id": (REPEATING, "both"),
    "hotelId": (REPEATING, "both"),
    "Store ID": (REPEATING, "both"),
    "hashed": (RNG.integers(-(2**62), 2**62, 40)[REPEATING], "category"),
    "colour": (["red", "blue"] * (ROWS // 2), "category"),
    "constant": ([3] * ROWS, "left out"),
    "same_text": (["x"] * ROWS, "left out"),
    "row": (np.arange(ROWS) + 5_000, "left out"),
    "token": ([RNG.bytes(16).hex() for _ in range(ROWS)], "left out"),
}


@pytest.fixture(scope="module")
def rows_and_fields():
    columns = {name: column for name, (column, _) in READINGS.items()}
    return take({"y": np.arange(ROWS) % 2, **columns})


@pytest.mark.parametrize("name", READINGS)
def test_tells_quantities_from_categories_and_ids(rows_and_fields, name):
    rows, fields = rows_and_fields
    usable, notes = prepare(rows, [fields[name]])
    kinds = ["category" if attribute.levels else "quantity" for attribute in usable]
    reading = "left out" if not kinds else "both" if len(set(kinds)) == 2 else kinds[0]
    assert reading == READINGS[name][1]
    assert (name in "".join(notes)) == (reading not in ("quantity", "both") and name != "colour")


def test_a_rows_own_fold_does_not_reach_its_category_mean(rows_and_fields):
    rows, fields = rows_and_fields
    (_, item), _ = prepare(rows, [fields["item_id"]])
    folds, target = rows.folds(), rows[fields["y"]]
    changed = np.where(folds == 0, 9, target)
    before, after = (
        held_out_means(item.values, item.levels, y, rows.weight, folds) for y in (target, changed)
    )
    assert before[folds == 0] == pytest.approx(after[folds == 0])
    assert before[folds == 1] != pytest.approx(after[folds == 1])


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(1, 4)), min_size=1))
def test_a_weight_ranks_like_that_many_copies(pairs):
    values, copies = np.array(pairs).T
    expected = (rankdata(np.repeat(values, copies)) - 0.5) / copies.sum()
    assert np.repeat(mid_ranks(values, copies), copies) == pytest.approx(expected)
