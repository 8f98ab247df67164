import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from kbeval.comparing.pairs import listed
from kbeval.comparing.recommenders import markov_chain
from kbeval.model.errors import KbevalError
from kbeval.model.origins import Origin
from kbeval.simulate.clickstream import online_lists, simulate
from kbeval.simulate.clickstream_shops import SHOPS, browse

SMALL = {"items": 50, "sessions": 500}


@pytest.mark.parametrize("world", SHOPS)
def test_clicks_come_from_where_their_source_says(world):
    rng = np.random.default_rng(0)
    shop = SHOPS[world](30, rng)
    live = online_lists("MC", browse(shop, None, 1000, rng))
    clicks = browse(shop, live, 60_000, rng)
    own, linked, shown = (clicks.steps(clicks.origin == origin) for origin in Origin)
    assert listed(shop.links, linked.page, linked.target).all()
    assert listed(live, shown.page, shown.target).all()
    seen = own.counts.toarray().astype(float)
    expected = shop.taste * seen.sum(axis=1, keepdims=True)
    assert not seen.diagonal().any()
    seen, expected = seen[expected > 5], expected[expected > 5]
    assert chi2.sf(((seen - expected) ** 2 / expected).sum(), len(seen) - 1) > 0.001


def test_the_papers_shares_and_session_length():
    rng = np.random.default_rng(0)
    shop = SHOPS["paper"](300, rng)
    before = browse(shop, None, 30_000, rng)
    after = browse(shop, online_lists("TotalTP", before), 30_000, rng)
    for clicks, shares in ((before, [0.2, 0.8]), (after, [0.2, 0.4, 0.4])):
        origins = clicks.origin[clicks.is_step]
        assert np.bincount(origins) / len(origins) == pytest.approx(shares, abs=0.006)
        assert len(origins) / 30_000 == pytest.approx(4, abs=0.05)


def test_a_file_or_a_function_goes_online_as_a_built_in_does(tmp_path):
    simulate(tmp_path / "named", online="mc", **SMALL)
    simulate(tmp_path / "file", online=tmp_path / "named" / "shown.csv", **SMALL)
    simulate(tmp_path / "function", online=markov_chain, **SMALL)
    assert len({path.read_bytes() for path in tmp_path.glob("*/clicks.csv")}) == 1


def test_the_time_before_does_not_depend_on_what_goes_online(tmp_path):
    for online in ("MC", "TotalTP"):
        result = simulate(tmp_path / online, online=online, **SMALL)
    assert len({path.read_bytes() for path in tmp_path.glob("*/before.csv")}) == 1
    steps = pd.read_csv(tmp_path / "TotalTP" / "clicks.csv").query("source != 'start'")
    assert result.facts["live_click_through_rate"] == (steps.source == "list").mean()


def test_nothing_is_written_if_a_file_exists(tmp_path):
    (tmp_path / "shown.csv").write_text("mine")
    with pytest.raises(KbevalError, match="already exists"):
        simulate(tmp_path, **SMALL)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_misspelt_model(tmp_path):
    with pytest.raises(KbevalError, match="did you mean `TotalTP`"):
        simulate(tmp_path, online="TotalPT", **SMALL)
