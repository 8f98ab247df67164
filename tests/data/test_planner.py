"""The planner against pandas, and what groups cost."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbeval
from kbeval.data.engines.duck import Duck
from kbeval.data.needs import Totals
from kbeval.data.opening import open_log
from kbeval.data.planner import selection
from kbeval.data.planner.groups import Grouping
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.data.terms import ONE, column, number
from kbeval.model.roles import Input, Kind, Role
from kbeval.simulate import experiment, experiment_worlds, ranking, ranking_worlds

KINDS = {"x": Kind.NUMBER, **dict.fromkeys(["user", "page", "shop", "side"], Kind.LABEL)}


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 80), st.sampled_from([0, 0.3]))
def test_totals_by_unit_agree_with_pandas(seed, rows, missing):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame(
        {name: rng.integers(3 if "s" in name[0] else 9, size=rows) for name in KINDS}
    )
    log["x"] += rng.random(rows)
    for name in ("user", "page"):
        log[name] = log[name].astype("Int64").mask(rng.random(rows) < missing)
    inputs = [Input(Role(name), kind) for name, kind in KINDS.items()]
    with open_log(log, inputs) as dataset:
        x, user, page, shop, side = (dataset.fields[given][0] for given in inputs)
        total, shared = (
            number(x).total(),
            {"unit": (user, page), "by": {"s": column(side).lowest()}},
        )
        centred = total - total.overall() / ONE.overall()
        needs = {
            "sums": Totals({"x": total}, highs={"top": centred}, **shared),
            "moments": Totals(moments={"x": total, "rows": ONE.total()}, **shared),
        }
        planner = Planner(dataset, Grouping(shop))
        answers = [*planner.whole([(Scope(), needs)])]
        answers += [got for (got,) in planner.each_group([(Scope(), needs)])]
    log["unit"] = log.user.fillna(log.page + 100).fillna(log.index.to_series() + 200)
    for got, part in zip(answers, [log, *(part for _, part in log.groupby("shop"))], strict=True):
        units = part.groupby("unit").agg(x=("x", "sum"), rows=("x", "size"), s=("side", "min"))
        assert got["sums"]["s"].tolist() == sorted(set(units.s))
        for cell, (_, own) in enumerate(units.groupby("s")):
            assert got["sums"]["x"][cell] == pytest.approx(own.x.sum())
            assert got["sums"]["top"][cell] == pytest.approx(own.x.max() - units.x.mean())
            expected = np.nan_to_num(own[["x", "rows"]].cov()) if len(own) > 1 else np.zeros((2, 2))
            assert got["moments"].moments(cell).covariances == pytest.approx(expected)


def simulated(base):
    if base == "experiment":
        log = experiment.simulate(experiment_worlds.WORLDS["more-visits"], 6_000, 0).to_pandas()
        return log, "unit", {"given": ["randomised"], "settings": {"split": "50%"}}
    world = ranking_worlds.WORLDS["good"]
    return ranking.simulate(world, 3_000, 0)[0].to_pandas(), "list", {"columns": world.columns}


@pytest.mark.parametrize("base", ["experiment", "ranking"])
def test_more_segments_take_no_more_queries(monkeypatch, base):
    log, key, options = simulated(base)
    queries = []
    for name in ("collect", "arrow", "store"):
        asked = getattr(Duck, name)
        monkeypatch.setattr(
            Duck, name, lambda *a, ask=asked, **k: queries.append(1) or ask(*a, **k)
        )
    counts = []
    for segments in (1, 200):
        queries.clear()
        verdict = kbeval.judge(base, log.assign(shop=log[key] % segments), by="shop", **options)
        assert len(verdict.groups) == segments
        counts.append(len(queries))
    assert counts[0] == counts[1] < 15


@pytest.mark.parametrize("bound", [250_000, 4_000])
@pytest.mark.parametrize("base", ["experiment", "ranking", "yang2005"])
def test_a_segment_is_measured_as_if_it_were_the_log(monkeypatch, base, bound):
    monkeypatch.setattr(selection, "WHOLE_ROWS", bound)
    monkeypatch.setattr(selection, "MOST_ROWS", 2 * bound)
    monkeypatch.setattr(selection, "MOST_CELLS", 30 * bound)
    log, key, options = simulated(base)
    log["shop"] = np.digitize(log[key] % 10, [1, 5])
    options.pop("settings", None)
    for shop, group in enumerate(kbeval.judge(base, log, by="shop", **options).groups):
        alone = kbeval.judge(base, log[log.shop == shop], **options)
        for name, found in group.conditions.items():
            assert found.estimate == pytest.approx(alone.conditions[name].estimate)
