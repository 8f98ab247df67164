import numpy as np
import pandas as pd
import pytest

from benchmarks.offline_corrected import trial
from kbeval import compare
from kbeval.simulate.clickstream import online_lists
from kbeval.simulate.clickstream_shops import SHOPS, browse


@pytest.mark.parametrize("online", ["TotalTP", "MC/train-sel"])
@pytest.mark.parametrize("world", SHOPS)
def test_corrected_halves_the_error_and_its_intervals_cover(world, online):
    rng = np.random.default_rng(7)
    shop = SHOPS[world](350, rng)
    live = online_lists(online, browse(shop, None, 50_000, rng))
    everything, unexposed, corrected, covered, *_, wrong = trial(shop, live, 50_000, rng)
    assert corrected < min(everything, unexposed) / 2
    assert covered == 1
    assert not wrong


def test_real_clicks_hidden_behind_a_strong_list(shared_data):
    """Real sessions stand for spontaneous ones, and made-up clicks on a live list bury them."""
    names = ["session", "item", "time"]
    log = pd.read_csv(shared_data / "yoochoose" / "clicks.tsv", sep="\t", header=0, names=names)
    log = log.sort_values(["session", "time"]).assign(source="spontaneous")
    earlier, real = log[log.session % 3 == 0], log[log.session % 3 != 0]
    steps = earlier.assign(recommended=earlier.groupby("session").item.shift(-1, fill_value=0))
    steps = steps[(steps.recommended != 0) & (steps.recommended != steps.item)]
    live = steps.value_counts(["item", "recommended"], sort=False).reset_index()
    live["rank"] = live.groupby("item")["count"].rank(method="first", ascending=False)
    live = live[live["rank"] <= 10]
    pages = real.merge(live, on="item").sample(40_000, random_state=0, ignore_index=True)
    pages["session"] = 10**8 + pages.index
    prompted = pages.assign(item=pages.recommended, time=pages.time + 1, source="list")
    buried = pd.concat([real, pages, prompted])[real.columns]

    known, blind = (
        compare(buried, shown=live, models="none", ignore_source=ignore).models[0]
        for ignore in (False, True)
    )
    truth, found = known.hit_rate["corrected"].value, blind.hit_rate["corrected"]
    assert 0.4 * truth < found.value < truth < found.high < blind.hit_rate["all"].value
    assert blind.doubt
