import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbeval import compare
from kbeval.model.errors import KbevalError
from kbeval.simulate.clickstream import simulate

DAY = 86_400
START = 1_704_067_200
SPLIT = "2024-01-03"


def log(*sessions, **columns):
    """A session a day, and a click a second."""
    rows = [
        (number, item, START + number * DAY + second)
        for number, items in enumerate(sessions)
        for second, item in enumerate(items)
    ]
    return pd.DataFrame(rows, columns=["session", "item", "time"]).assign(**columns)


def lists(**pages):
    rows = [(page, item, n) for page, items in pages.items() for n, item in enumerate(items, 1)]
    return pd.DataFrame(rows, columns=["item", "recommended", "rank"])


def rates(result, name):
    return result.to_dict()["models"][name]["hit_rate"]


def refusal(*args, **options):
    with pytest.raises(KbevalError) as caught:
        compare(*args, **options)
    return str(caught.value)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    simulate(folder, world="smooth", items=200, sessions=6000, suffix=".parquet")
    return {
        name: pd.read_parquet(folder / f"{name}.parquet") for name in ("clicks", "links", "shown")
    }


def test_rates_and_shares_match_a_plain_count(shop):
    result = compare(**shop, models="none", split="2024-02-20")
    clicks = shop["clicks"]
    steps = clicks.assign(page=clicks.groupby("session").item.shift()).dropna()
    pairs = pd.MultiIndex.from_frame(steps[["page", "item"]].astype(int))
    hit = pd.Series(pairs.isin(pd.MultiIndex.from_frame(shop["shown"].iloc[:, :2])), steps.index)
    test = steps.time >= "2024-02-20"
    spontaneous = hit[test & (steps.source == "spontaneous")].mean()
    expected = {"all": hit[test].mean(), "unexposed": 0, "corrected": spontaneous}
    assert rates(result, "shown") == pytest.approx(expected, rel=1e-5)
    assert result.shares.link == pytest.approx((steps.source == "link").mean())
    assert compare(**shop, models="none", ignore_source=True).shares.list == hit.mean()


def test_the_layout_wins_until_it_is_corrected_for(shop):
    result = compare(**shop, models="MC")
    assert (result.winners["all"].model, result.winners["corrected"].model) == (
        "MC",
        "MC/train-sel",
    )
    assert result.winner_changes
    clean, naive = result.models[0], next(s for s in result.models if s.name == "MC")
    assert naive.links_learned > 5 * clean.links_learned


def test_row_order_and_the_type_of_ids_do_not_matter(shop):
    def as_saved(table):
        table = table.sample(frac=1, random_state=0)
        return table.assign(item=table.item.astype(str))

    plain, other = (
        compare(**files, ignore_source=True, models="all").to_dict()["models"]
        for files in (shop, {name: as_saved(table) for name, table in shop.items()})
    )
    assert plain == other


def test_without_exposure_data_results_are_called_uncorrected():
    result = compare(log("ab", "ab", "ab", "ac"), split=SPLIT)
    assert rates(result, "MC") == {"all": 0.5, "unexposed": None, "corrected": None}
    assert "uncorrected" in result.headline
    assert "Did not run CategoryTP" in repr(result)


def test_too_few_unexposed_clicks_leave_the_whole_range():
    result = compare(log("ab", "ac", "ab", "ab", "ac"), shown=lists(a="b"), split=SPLIT)
    assert not any(score["reliable"] for score in result.to_dict()["models"].values())
    live = next(score for score in result.models if score.name == "shown").hit_rate["corrected"]
    assert live.low == 0
    assert live.high > 2 / 3


def test_a_log_of_only_prompted_clicks_is_uncorrected():
    result = compare(log("ab", "ab", "ab"), shown=lists(a="b"), split=SPLIT)
    assert result.correction == "none"
    assert "every test click follows" in result.cautions[0]


def test_repeats_lone_clicks_and_new_items_are_counted():
    counts = compare(log("aab", "c", "abbbz", "aa"), split=SPLIT).counts
    assert (counts.repeats, counts.one_click_sessions) == (4, 2)
    assert (counts.train_steps, counts.test_steps, counts.unseen_steps) == (1, 2, 1)


def test_rows_without_an_id_are_counted():
    result = compare(log("ab", ["a", None], "ab"), split=SPLIT)
    assert result.log.left_out == {"no session, time or item": 1}


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.sampled_from("abcd")), max_size=18)
)
def test_only_steps_in_a_known_order_are_used(rows):
    rows += [(8, -2, "a"), (8, -1, "b"), (9, 3 * DAY, "a"), (9, 3 * DAY + 1, "b")]
    moments = {}
    for session, second, item in sorted(rows):
        moments.setdefault(session, {}).setdefault(second, set()).add(item)
    steps = sum(
        len(a) == len(b) == 1 and a != b
        for clicks in moments.values()
        for a, b in pairwise(clicks.values())
    )
    table = pd.DataFrame(rows, columns=["session", "time", "item"])
    table["time"] += START
    result = compare(table, split=SPLIT, models="all", shown=lists(b="a"))
    assert result.counts.train_steps + result.counts.test_steps == steps
    assert "null" not in json.dumps([s["hit_rate"] for s in result.to_dict()["models"].values()])


@pytest.mark.parametrize("items", [3, 12, 45, 400])
@pytest.mark.filterwarnings("error")
def test_odd_catalogues_give_ordered_intervals(items):
    rng = np.random.default_rng(items)
    table = log(*(map(str, rng.zipf(1.2, 4) % items) for _ in range(1500)))
    live = pd.DataFrame({"item": table.item.unique(), "recommended": "1", "rank": 1})
    result = compare(table, shown=live, models="all")
    assert all(0 <= r["low"] <= r["hit_rate"] <= r["high"] <= 1 for r in result.to_rows())


def test_an_unknown_item_keeps_its_slot_and_the_pages_own_does_not():
    clicks = log("ab", "ac", "ab", "ac", "ca")
    result = compare(clicks, recommendations={"mine": lists(a="a?bbc", z="a")}, top=2, split=SPLIT)
    assert rates(result, "mine")["all"] == pytest.approx(1 / 3)
    assert "unknown item, which nobody clicked, in 2 of 6 rows" in " ".join(result.notes)
    assert "mine has no list for the page of 33%" in result.cautions[-1]


def test_unknown_sources_must_be_named():
    clicks = log("ab", "ab", "ab", "ac", source=["", "rail", "", "rail", "", "rail", "", "mail"])
    assert "`mail` and `rail`" in refusal(clicks)
    assert "no click has the source `rial`" in refusal(clicks, list_sources=["rial"])
    assert compare(clicks, list_sources=["Rail"], split=SPLIT).shares.list == 0.75


def test_a_source_that_never_names_a_panel_corrects_nothing():
    result = compare(log("ab", "ab", "ab", source="direct"), split=SPLIT)
    assert result.correction == "none"
    assert "Ignored `source`" in repr(result)


@pytest.mark.parametrize(
    ("clicks", "options", "message"),
    [
        (log("ab", "ab"), {"split": "2030-01-01"}, "the test period is empty"),
        (log("ab", "ab"), {"split": "2020-01-01"}, "the training period is empty"),
        (log("ab", "ab"), {"split": "soon"}, "is not a time"),
        (log("a", "bb"), {}, "no session has clicks on two different items"),
        (log("ab", "ab", time=START), {}, "equal times hide the order"),
        (log("ab", "ab"), {"shown": lists(x="y")}, "joins two items that were clicked"),
        (log("ab", "ab"), {"links": lists(a="b")}, "header must name item and target"),
        (log("ab", "ab"), {"shown": lists(a="a")}, "joins two items that were clicked"),
        (log("ab", "ab"), {"models": "ICF"}, "no built-in model `ICF`"),
        (log("ab", "ab"), {"models": "none"}, "no model to score"),
        (log("ab", "ab"), {"models": "CategoryTP"}, "needs a `category` column"),
        (log("ab", "ab"), {"columns": {"sesion": "session"}}, "did you mean `session`"),
        (log("ab", "ab"), {"top": 0}, "--top must be"),
        (log("ab", "ab"), {"test_share": float("nan")}, "--test-share must be"),
        (log("ab", "ab"), {"recommendations": "runs/mc.csv"}, "taken by a built-in model"),
        (log("ab", "ab"), {"recommendations": ["a/x.csv", "b/X.csv.gz"]}, "taken by another file"),
    ],
)
def test_refusals(clicks, options, message):
    assert message in refusal(clicks, **options)


def test_yoochoose(shared_data):
    columns = {"session": "SessionId", "item": "ItemId"}
    result = compare(shared_data / "yoochoose" / "clicks.tsv", columns=columns)
    assert result.counts.sessions == 17_794
    assert "repeats of the current item (26%" in result.notes[0]
    assert rates(result, "MC")["all"] > 5 * rates(result, "TotalTP")["all"]


def test_one_source_label_needs_no_list():
    clicks = log("abc", "bca", "abc", "cab", source=["home", "promo", "home"] * 4)
    alone, listed = (
        compare(clicks, models="MC", split=SPLIT, link_sources=given)
        for given in ("promo", ["promo"])
    )
    assert alone.shares.link == 0.5
    assert alone.to_dict() == listed.to_dict()


def test_a_crawler_counts_as_far_as_its_first_thousand_items():
    shoppers = [["1", "2", "3"], ["2", "1"], ["1", "3"], ["1", "2"]]
    crawl = [str(item) for n in range(1, 1501) for item in (n, 0)]  # by way of the home page
    kiosk = ["1", "2"] * 1500
    whole, cut = (
        compare(log(crawl[:end], kiosk, *shoppers, crawl[:end]), split=SPLIT)
        for end in (None, 1998)
    )
    assert whole.to_dict()["models"].keys() == cut.to_dict()["models"].keys()
    assert all(rates(whole, score.name) == rates(cut, score.name) for score in cut.models)
    assert (whole.counts.capped_sessions, whole.counts.capped_clicks) == (2, 2 * 1002)
    assert cut.counts.capped_sessions == 0
    assert "Capped 2 sessions at 1,000 different items" in whole.notes[0]


def test_an_export_with_a_formula_for_an_id_points_to_parquet(tmp_path):
    clicks = log(["=1+1", "b"], "ab", "ab")
    assert "train.parquet" in refusal(clicks, split=SPLIT, export_train=tmp_path / "a/train.csv")
    assert not list(tmp_path.iterdir())
    compare(clicks, split=SPLIT, export_train=tmp_path / "train.parquet")
    assert pd.read_parquet(tmp_path / "train.parquet").item[0] == "=1+1"
