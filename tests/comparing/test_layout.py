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


@pytest.mark.parametrize("uneven", [False, True])
def test_the_padding_id_can_end_a_list_only_where_lists_are_of_one_length(uneven):
    true = [[(page + step) % 40 for step in (1, 2, 3)] for page in range(40)]
    if uneven:
        true[5], true[37] = true[5][:1], true[37][:2]
    rows = [
        (page, item, rank)
        for page, items in enumerate(true)
        for rank, item in enumerate([*items, *[0] * 6][:6])
    ]
    table = pd.DataFrame(rows, columns=["item", "recommended", "rank"])
    found = read_lists(table, pa.array(map(str, range(40))), 6).lists
    assert [row[row >= 0].tolist() for row in found] == true
