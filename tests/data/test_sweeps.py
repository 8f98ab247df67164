import numpy as np
import pandas as pd
import pytest

from kbeval.data.needs import Sweep
from kbeval.data.opening import open_log
from kbeval.data.planner.groups import Grouping
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.model.roles import Input, Kind, Role

KINDS = {"list": Kind.LABEL, "position": Kind.POSITION, "y": Kind.NUMBER, "page": Kind.LABEL}
KINDS |= {"part": Kind.LABEL}


def tops(batch, y):
    return {"lists": len(batch.starts), "first": batch.numbers[y][batch.starts].sum()}


@pytest.mark.parametrize("batch_rows", [1, 7, 1_000])
def test_lists_come_whole_and_in_order_wherever_a_batch_ends(monkeypatch, batch_rows):
    monkeypatch.setattr("kbeval.data.engines.duck.BATCH_ROWS", batch_rows)
    random = np.random.default_rng(batch_rows)
    log = pd.DataFrame({"list": random.integers(40, size=300), "y": random.random(300)})
    log["position"] = log.groupby("list").cumcount()
    log = log.assign(page=log.list.mod(3).map({0: "a", 1: "b"}), part=log.list % 2)
    inputs = {name: Input(Role(name), kind) for name, kind in KINDS.items()}
    with open_log(log.sample(frac=1, random_state=0), inputs.values()) as dataset:
        list_, position, y, page, part = (dataset.fields[given][0] for given in inputs.values())
        need = Sweep(tops, (y,), (y,), (), (list_,), position, page)
        groups = Planner(dataset, Grouping(part)).each_group([(Scope(), {"tops": need})])
        found = [got["tops"] for (got,) in groups]
    for (index, label), rows in (
        log[log.position == 0].fillna("(missing)").groupby(["part", "page"])
    ):
        assert found[index][label] == {"lists": len(rows), "first": pytest.approx(rows.y.sum())}
