import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import kbeval
from kbeval import compare
from kbeval.simulate.clickstream import simulate


def log(sources):
    """A session for each row of sources."""
    session, step = np.indices(np.shape(sources)).reshape(2, -1)
    time = pd.to_datetime(1_700_000_000 + 60 * step, unit="s")
    return pd.DataFrame(
        {"session": session, "item": step, "time": time, "source": np.ravel(sources)}
    )


def test_the_simulated_shop_is_unfit_by_the_shares_that_compare_gives(tmp_path):
    simulate(tmp_path, items=50, sessions=500)
    verdict = kbeval.judge("clickstream", tmp_path / "clicks.csv")
    shares = compare(tmp_path / "clicks.csv", models="MC").shares
    assert verdict.scenario == "unfit"
    assert verdict.conditions["follows_links"].estimate == pytest.approx(shares.link)
    assert verdict.conditions["follows_list"].estimate == pytest.approx(shares.list)


def test_the_interval_is_clustered_by_session():
    rng = np.random.default_rng(0)
    prompted = rng.random((2000, 5)) < rng.random((2000, 1))
    verdict = kbeval.judge("clickstream", log(np.where(prompted, "list", "search")))
    found = verdict.conditions["follows_list"]
    model = sm.OLS(prompted[:, 1:].ravel().astype(float), np.ones(8000))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": np.arange(8000) // 4})
    assert found.interval == pytest.approx(fit.conf_int(found.alpha)[0], abs=1e-4)


@pytest.mark.parametrize(("sessions", "scenario"), [(5, None), (100, None), (2000, "fit")])
def test_it_takes_many_clean_sessions_to_clear_a_log(sessions, scenario):
    clean = log([["ad", "spontaneous", "spontaneous"]] * sessions)
    assert kbeval.judge("clickstream", clean).scenario == scenario


def test_without_exposure_data_it_asks_for_the_column():
    verdict = kbeval.judge("clickstream", log([["", ""]] * 50).drop(columns="source"))
    assert verdict.status == "undecided"
    assert (verdict.next[0].kind, verdict.next[0].roles) == ("column", ("source",))


@pytest.mark.parametrize(("label", "reason"), [("rail", "`rail`"), ("direct", "calls no click")])
def test_labels_that_say_nothing_clear_nothing(label, reason):
    verdict = kbeval.judge("clickstream", log([[label, label]] * 2000))
    assert verdict.status == "undecided"
    assert reason in verdict.conditions["follows_list"].reason


def test_own_labels_can_be_named():
    clicks = log([["mail", "rail", "also_bought", "mail", None]] * 200)
    verdict = kbeval.judge("clickstream", clicks, settings={"list_sources": "rail,also_bought"})
    assert verdict.conditions["follows_list"].estimate == pytest.approx(0.5)


def test_a_crawler_does_not_clear_a_log():
    shoppers = log([["start", "list", "search", "list", "search"]] * 300)
    crawler = log([["search"] * 300_000]).assign(session=-1)
    verdict = kbeval.judge("clickstream", pd.concat([shoppers, crawler]))
    assert verdict.scenario != "fit"
    assert verdict.conditions["follows_list"].estimate == pytest.approx(600 / (1200 + 1000))
    assert "1 session is capped" in verdict.conditions["follows_list"].summary
