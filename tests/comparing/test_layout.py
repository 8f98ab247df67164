import pandas as pd
import pyarrow as pa
import pytest

from kbeval import KbevalError
from kbeval.comparing.layout import read_lists

ITEMS = pa.array([str(n) for n in range(12)])


def lists(ranks, padding=0):
    rows = [
        (page, (page + slot) % 11 + 1 if slot < len(ranks) - padding else 0, rank)
        for page in range(1, 12)
        for slot, rank in enumerate(ranks)
    ]
    return pd.DataFrame(rows, columns=["item", "recommended", "rank"])


@pytest.mark.parametrize("counts", [[90, 41, 17, 9, 2], [40, 3, 1, 1, 1]])
def test_counts_are_no_ranks(counts):
    with pytest.raises(KbevalError, match="looks like a score"):
        read_lists(lists(counts), ITEMS, 5)


@pytest.mark.parametrize("ranks", [[10, 20, 30, 40, 50], [0, 1, 3, 4, 7]])
def test_ranks_may_have_gaps(ranks):
    assert read_lists(lists(ranks), ITEMS, 5).lists[1].tolist() == [2, 3, 4, 5, 6]


def test_padding_is_no_recommendation():
    panel = read_lists(lists([1, 2, 3, 4, 5], padding=3), ITEMS, 5)
    assert panel.lists[1].tolist() == [2, 3, -1, -1, -1]
    assert "fills up short lists with `0` in 33 rows" in panel.notes[0]
