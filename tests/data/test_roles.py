import pandas as pd
import pytest

from kbeval.data.options import Join
from kbeval.model.errors import KbevalError

SHOP = """id,label,price,day,paid
1,booked,10,2024-02-28,2024-03-01 12:00
2,no_click,200,2024-03-01,
3,no_click,,2024-03-02,2024-03-02
007,'; drop,5,2024-03-03,
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ('price > 5 and not label = "booked"', ["2"]),
        ('day >= "2024-03-02"', ["007", "3"]),
        ('paid > "2024-03-01T13:00:00+02:00"', ["1", "3"]),
        ("paid - day = 2.5", ["1"]),
        ("price is missing or price / 2 = 2.5", ["007", "3"]),
        ("price / 0 is missing and -price * 2 + 1 < -100", ["2"]),
        ('id = "007"', ["007"]),
        ('LABEL = "\'; drop"', ["007"]),
    ],
)
def test_filters(read, save, where, ids):
    log = read(save(SHOP), where, id="LABEL")
    assert log.values == ids
    assert log.intake.left_out == {"not matched by the filter": 4 - len(ids)}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("label > 3", "`label` holds `booked`"),
        ('price > "cheap"', "cannot compare a number with text"),
        ('day > "2024-13-01"', "is not a date"),
        ("price + 1", "not yes or no"),
        ("prise > 1", "did you mean `price`"),
        ('label = "bokked"', "did you mean `booked`"),
        ("price > 1000", "no row .* matches the filter"),
    ],
)
def test_bad_filters(read, save, where, message):
    with pytest.raises(KbevalError, match=message):
        read(save(SHOP), where, id="LABEL")


def test_derived_roles_and_patterns(read, save):
    log = read(
        save(SHOP), y='OUTCOME (label = "booked")', dear="FLAG (price > 50)", x="ATTRIBUTES *"
    )
    assert [row[:2] for row in log.rows] == [(0, 0), (0, 0), (0, 1), (1, 0)]
    assert log.intake.roles["x"] == ("id", "day", "paid")


def test_every_missing_role_is_reported_at_once(read, save):
    with pytest.raises(KbevalError) as caught:
        read(save(SHOP), prices="NUMBER", user="LABEL idd")
    first, second = caught.value.problems
    assert "column prices = price" in first.hint
    assert "did you mean `id`" in second.hint
    assert second.span


def test_missing_outcomes_need_a_decision(read, column):
    path = column(2.5, "", "inf")
    with pytest.raises(KbevalError, match="missing_outcome = zero"):
        read(path, x="OUTCOME")
    assert read(path, reading={"missing_outcome": "zero"}, x="OUTCOME").values == [0, 0, 2.5]
    dropped = read(path, reading={"missing_outcome": "drop"}, x="OUTCOME")
    assert (dropped.values, dropped.intake.left_out) == ([2.5], {"missing x": 2})


def test_each_row_is_accounted_for_once(read, save):
    path = save("list,position,user,size\na,0,,\n,1,u,1\n,,u,1\nb,,u,1\nb,7,u,1\n")
    log = read(path, list="LABEL", position="POSITION", user="LABEL", size="ATTRIBUTES")
    assert log.rows == [("a", 0, None, None), ("b", 7, "u", 1)]
    assert log.intake.left_out == {"missing list": 2, "missing position": 1}
    assert log.intake.notes == ("`user` is missing in 1 row, kept.",)


@pytest.mark.parametrize("score", [0.73, -2, 5_000_000])
def test_a_score_is_no_position(read, column, score):
    with pytest.raises(KbevalError, match=r"line 3 .* looks like a score"):
        read(column(1, score), x="POSITION")


def test_a_count_is_no_flag(read, column):
    with pytest.raises(KbevalError, match=r"column after = \(x = 2\)"):
        read(column(1, 2), after="FLAG x")


def test_an_id_of_several_columns(read, save):
    assert len(set(read(save("a,b\n1,11\n11,1\n1,11\n"), user="LABEL a, b").values)) == 2


def test_a_join_keeps_every_row(read, save):
    items = save("SKU,price,brand\n1,3,x\n7,4,y\n,5,z\n,6,z\n", "items.csv")
    joins = (Join(items, ("id=sku",)),)
    log = read(
        save(SHOP), reading={"joins": joins}, id="LABEL", x="ATTRIBUTES brand, `items.price`"
    )
    assert log.rows[:2] == [("007", None, None), ("1", "x", 3)]
    assert log.intake.notes == (f"No match in {items} for 3 rows.",)


@pytest.mark.parametrize(("ids", "message"), [([1, 1], "2 rows with `id` = 1"), ([9], "no row")])
def test_bad_joins(read, save, ids, message):
    with pytest.raises(KbevalError, match=message):
        read(save(SHOP), reading={"joins": (Join(pd.DataFrame({"id": ids}), ("id",)),)}, id="LABEL")


def test_open_bandit_joins_its_items(read, shared_data):
    log, items = (
        shared_data / "open_bandit" / f"bts_men{end}" for end in (".csv.gz", "_items.csv")
    )
    found = read(log, reading={"joins": (Join(items, ("item_id",)),)}, item_feature_0="NUMBER")
    merged = pd.read_csv(log).merge(pd.read_csv(items), on="item_id")
    assert found.values == pytest.approx(sorted(merged.item_feature_0))


def test_a_filter_says_how_to_write_text(read, save):
    with pytest.raises(KbevalError, match='Text goes in quotes: "US"'):
        read(save("x,country\n1,US\n"), where="country = US", x="NUMBER")
