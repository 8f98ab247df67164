"""What a row means, on logs whose names and sizes vary: the draft, and then the verdict."""

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval import KbevalError


@pytest.fixture
def judge(tmp_path):
    def run(log, where=None, **options):
        draft = kbeval.draft(log, where=where)
        (tmp_path / "draft.kb").write_text(draft.text)
        given = ["randomised"] * (draft.rule_base == "experiment")
        return kbeval.judge(tmp_path / "draft.kb", log, given=given, where=where, **options)

    return run


def lines(log):
    return {line for line in kbeval.draft(log).text.splitlines() if not line.startswith("#")}


def daily(size="visitors", days=10, share=0.2):
    random = np.random.default_rng(0)
    counts = random.poisson(np.tile([9_000 * (1 - share), 9_000 * share], days))
    return pd.DataFrame(
        {
            "day": pd.date_range("2025-06-01", periods=days).repeat(2),
            "bucket": ["control", "new"] * days,
            size: counts,
            "orders": random.binomial(counts, np.tile([0.1, 0.14], days)),
        }
    )


def people(n=3_000, arms=("control", "new"), shares=None, rate=0.2, lift=0.0, seed=0):
    random = np.random.default_rng(seed + 1)
    arm = random.choice(arms, n, p=shares)
    bought = random.random(n) < rate + lift * (arm == arms[1])
    return pd.DataFrame({"member_id": np.arange(n) + seed * n, "cell": arm, "bought": bought * 1})


def on_events(log, seed=0):
    random = np.random.default_rng(seed)
    log = log.loc[log.index.repeat(random.geometric(0.3, len(log)))].reset_index(drop=True)
    seconds = pd.to_timedelta(random.integers(10**6, size=len(log)), "s")
    return log.assign(ts=pd.Timestamp("2025-06-01") + seconds)


@pytest.mark.parametrize("days", [1, 10])
@pytest.mark.parametrize("size", ["Unique Users", "n", "sample_size", "sent", "user_count"])
def test_totals_of_people_are_decided(judge, size, days):
    assert judge(daily(size, days)).scenario == "good"


@pytest.mark.parametrize("size", ["sessions", "impressions", "besucher"])
def test_other_denominators_are_bound_and_asked_about(judge, size):
    assert f"column trials = {size}" in lines(daily(size))
    assert "# given trials_are_units" in kbeval.draft(daily(size)).text
    assert "good" in judge(daily(size)).possible


def test_totals_with_no_denominator_wait(judge):
    log = daily().drop(columns="visitors")
    assert "# given equal_exposure" in kbeval.draft(log).text
    assert judge(log).scenario is None


def test_an_amount_is_divided():
    log = daily().assign(revenue=lambda f: f.orders * 20.5)
    assert {"column outcome = revenue", "column per = visitors"} <= lines(log)


def test_purchases_are_per_click_only_where_the_traffic_was_bought():
    log = daily("impressions").assign(clicks=lambda f: f.orders * 3)
    assert "column trials = impressions" in lines(log)
    assert {"column outcome = orders", "column per = clicks"} <= lines(log.assign(spend=log.clicks))


def running(log):
    log[["visitors", "orders"]] = log.groupby("bucket")[["visitors", "orders"]].cumsum()
    return log


@pytest.mark.parametrize("days", [2, 30])
def test_running_totals_count_once(judge, days):
    assert "set running_totals = yes" not in lines(daily(days=days))
    plain, summed = judge(daily(days=days)), judge(running(daily(days=days)))
    assert summed.conditions["lift"].interval == pytest.approx(plain.conditions["lift"].interval)


def test_running_totals_that_judge_cannot_reduce_stop_it(judge):
    numbered = running(daily()).assign(day=np.arange(20) // 2 + 1)
    segments = pd.concat(
        [running(daily()).assign(os="ios"), running(daily(share=0.3)).assign(os="x")]
    )
    per_user = on_events(people(300)).sort_values("ts").drop(columns="bought").assign(revenue=2.5)
    per_user["revenue"] = 100 + per_user.groupby("member_id").revenue.cumsum()
    worded = running(daily()).assign(day=lambda f: f.day.dt.strftime("%a, %b %d"))
    for log in (worded, numbered, segments, per_user):
        with pytest.raises(KbevalError, match="running totals"):
            judge(log)


def test_a_value_repeated_on_events_is_the_units(judge):
    found, whole = judge(on_events(people())), judge(people())
    assert found.conditions["lift"].estimate == pytest.approx(
        whole.conditions["lift"].estimate, abs=0.005
    )


@pytest.mark.parametrize("name", ["experiment_key", "zz"])
def test_several_tests_stop_judge_until_one_is_chosen(judge, name):
    first = people(shares=[0.3, 0.7], rate=0.4).assign(**{name: "a"})
    log = pd.concat([first, people(rate=0.05, seed=1).assign(**{name: "b"})]).iloc[:, ::-1]
    with pytest.raises(KbevalError, match="several tests"):
        judge(log)
    assert "irrelevant" in judge(log, where=f'{name} = "a"').possible


def test_totals_of_several_tests_or_with_subtotals_stop_judge(judge):
    first = daily().assign(part="web")
    with pytest.raises(KbevalError, match="several tests"):
        judge(pd.concat([first, daily(share=0.7).assign(part="app")]))
    with pytest.raises(KbevalError, match="subtotals"):
        judge(pd.concat([first, daily(share=0.21).assign(part="All devices")]))


def test_a_trait_is_no_denominator():
    log = people().drop(columns="bought").assign(orders=lambda f: f.member_id % 4)
    for trait in (
        log.assign(subscribers=log.member_id % 97 + 20),
        log.assign(size=log.member_id % 97 + 20).drop(columns="member_id"),
    ):
        assert not {"trials", "per"} & {guess.role for guess in kbeval.draft(trait).guesses}


def test_the_same_people_in_two_tests(judge):
    again = people(seed=1).assign(member_id=range(3_000), zz="b")
    with pytest.raises(KbevalError, match="several tests"):
        judge(pd.concat([people().assign(zz="a"), again]))


@pytest.mark.parametrize("labels", [("click", "purchase"), ("m1", "m2")])
def test_several_metrics_stop_judge(judge, labels):
    totals = pd.concat([daily().assign(what=label) for label in labels])
    base = people().drop(columns="bought")
    long = pd.concat([base.assign(what=label, value=9**n) for n, label in enumerate(labels)])
    for log in (totals, long):
        with pytest.raises(KbevalError, match="several metrics"):
            judge(log)


def test_segments_and_what_follows_from_the_arm_stop_nothing(judge):
    log = people(lift=0.1)
    log = log.assign(os=np.where(log.member_id % 3, "ios", "x"), landing=log.cell + " page")
    assert judge(log).scenario == "good"
    assert judge(on_events(log)).scenario == "good"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("cancelled_booking", "bad"),
        ("app_crashed", "bad"),
        ("no_of_refunds", "bad"),
        ("not_churned", "good"),
        ("no_of_purchases", "good"),
    ],
)
def test_harms(judge, name, verdict):
    assert judge(people(lift=0.1).rename(columns={"bought": name})).scenario == verdict


@pytest.mark.parametrize("name", ["purchase_returned", "days_to_purchase"])
def test_an_unclear_direction_stops_judge(judge, name):
    with pytest.raises(KbevalError, match="is more better"):
        judge(people(lift=0.1).rename(columns={"bought": name}))


@pytest.mark.parametrize(("stray", "share"), [("(not set)", 0.3), ("false", 0.3), ("qa", 0.002)])
def test_stray_arms_are_left_out(judge, stray, share):
    log = people(arms=("control", "new", stray), shares=[0.5 - share / 2] * 2 + [share], lift=0.1)
    assert judge(log).scenario == "good"


@pytest.mark.parametrize(
    ("arms", "control"),
    [(("None", "mail"), "None"), (("off", "on", "null"), "off"), (("off", "red", "blue"), None)],
)
def test_off_is_a_control_only_beside_one_other_arm(arms, control):
    found = [x for x in lines(people(arms=arms).rename(columns={"cell": "arm"})) if "control" in x]
    assert found == ([f'set control = "{control}"'] if control else [])


def switchback():
    random = np.random.default_rng(0)
    slot = np.arange(60).repeat(40)
    seconds = pd.to_timedelta(slot * 7_200 + random.integers(7_200, size=len(slot)), "s")
    return pd.DataFrame(
        {
            "created": pd.Timestamp("2025-06-01") + seconds,
            "w": slot,
            "customer_id": random.integers(500, size=len(slot)),
            "arm": random.choice(["control", "new"], 60)[slot],
            "revenue": random.gamma(9, 1, 60)[slot] + random.random(len(slot)),
        }
    )


def test_what_was_assigned_is_the_unit():
    assert "column unit = w" in lines(switchback())
    stores = people().assign(zz=lambda f: f.member_id % 14)
    assert "column unit = zz" in lines(stores.assign(cell=np.where(stores.zz % 2, "control", "b")))


def test_blocks_of_time_with_no_column_stop_judge(judge):
    with pytest.raises(KbevalError, match="blocks of time"):
        judge(switchback().drop(columns=["w", "customer_id"]))


def test_a_table_of_orders_is_asked_about():
    orders = people().query("bought == 1").assign(revenue=lambda f: f.member_id % 9 + 0.5)
    assert "# given every_unit_logged" in kbeval.draft(orders).text


def shown(lists=300, length=12):
    random = np.random.default_rng(0)
    query, slot = np.divmod(np.arange(lists * length), length)
    stars = random.normal(size=len(slot)).round(2)
    click = (random.random(len(slot)) < 0.3 / (slot + 1)) * 1
    return pd.DataFrame({"query_id": query, "rank": slot, "stars": stars, "click": click})


@pytest.mark.parametrize("highest", [5, 100, 5_000])
def test_a_score_named_rank_stops_judge(judge, highest):
    log = shown().assign(rank=np.random.default_rng(0).integers(highest, size=3_600))
    with pytest.raises(KbevalError, match="a score or a position"):
        judge(log)


@pytest.mark.parametrize("name", ["page_no", "seite"])
def test_each_page_is_a_list(name):
    log = shown().assign(**{name: lambda f: f["rank"] // 4 + 1, "rank": lambda f: f["rank"] % 4})
    assert {f"column list = query_id, {name}", "column product = stars"} <= lines(log)


def test_event_rows_and_unknown_positions_keep_their_list():
    log = shown()
    clicks = log[log.click == 1].assign(action="click")
    events = pd.concat([log.assign(action="view"), clicks]).drop(columns="click")
    assert {"column list = query_id", 'rows where action = "view"'} <= lines(events)
    log.loc[log.index % 5 == 0, "rank"] = -1
    assert {"column list = query_id", "column position = rank"} <= lines(log)


def test_a_response_is_no_attribute_and_past_clicks_are_asked_about():
    log = shown().assign(ms_in_view=lambda f: f.stars**2, popularity=lambda f: f.stars**3)
    draft = kbeval.draft(log)
    assert "responded" in draft.left_out["ms_in_view"]
    assert '# set known_before = "popularity"' in draft.text


@pytest.mark.parametrize("name", ["control_group.csv", "test_group.csv", "fastfood.csv"])
def test_campaigns_are_experiments(shared_data, name):
    assert kbeval.draft(shared_data / "campaigns" / name).rule_base == "experiment"


def test_purchases_per_click_in_a_file_for_each_arm(judge, shared_data):
    verdict = judge(sorted((shared_data / "campaigns").glob("*_group.csv")))
    low, high = verdict.conditions["lift"].interval
    assert low < 0 < high
