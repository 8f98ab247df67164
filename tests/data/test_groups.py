import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.duck import start_duck
from kbeval.data.needs import View
from kbeval.data.opening import open_log
from kbeval.data.planner.groups import Grouping
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.model.errors import KbevalError
from kbeval.model.roles import Input, Kind, Pattern, Role
from kbeval.testers.base import metrics


def labels(log, field):
    (got,) = Planner(log).whole([(Scope(), {"labels": metrics.labels(field)})])
    return dict(zip(metrics.read_labels(got["labels"], field), got["labels"].units, strict=True))


@pytest.fixture
def draws(read):
    def of(data, seed=0):
        need = read.need("x", "LABEL")
        with open_log(data, [need]) as log:
            (x,) = log.fields[need]
            return log.engine.collect(
                with_draw(log.engine, log.frame, [x.name], seed, "u").sort(x.name)
            )["u"]

    return of


@pytest.mark.parametrize("step", [1, 1024, 2**32])
def test_draws_of_sequential_ids_look_independent(draws, step):
    ids = pd.DataFrame({"x": np.arange(50_000) * step})
    first, second = draws(ids), draws(ids, seed=1)
    assert stats.kstest(first, "uniform").pvalue > 0.001
    for left, right in [(first, second), (first[1:], first[:-1]), (first[2:], first[:-2])]:
        assert stats.chisquare(np.histogram2d(left, right)[0].ravel()).pvalue > 0.001


def test_an_id_draws_the_same_however_it_is_held(draws, column):
    expected = draws(column(-1, 7, 8)).tolist()
    for ids in ([-1, 7, 8], [-1.0, 7.0, 8.0], ["-1", "7", "8"]):
        assert draws(pd.DataFrame({"x": ids})).tolist() == expected
    assert len({*draws(column("007", "7"))}) == 2


def test_groups_and_labels(read, save):
    path = save(
        "x,t\n10,2024-01-07 23:59\n9,2024-01-08\n,2024-01-08\n10,2024-01-01\n10,2024-01-08\n"
    )
    needs = [read.need("x", "LABEL"), read.need("t", "TIME")]
    with open_log(path, needs) as log:
        (x,), (t,) = map(log.fields.get, needs)
        planner = Planner(log, Grouping(x, t, "week"))
        parts = [got["log"] for (got,) in planner.each_group([(Scope(), {"log": View((x,), ())})])]
        assert planner.groups == [
            ("9", "2024-01-08", 1),
            ("10", "2024-01-01", 2),
            ("10", "2024-01-08", 1),
            ("(missing)", "2024-01-08", 1),
        ]
        assert [(p.rows, log.engine.count(p.frame)) for p in parts] == [
            (1, 1),
            (2, 2),
            (1, 1),
            (1, 1),
        ]
        assert labels(log, x) == {"9": 1, "10": 3}


def test_too_many_groups_or_labels(read):
    need = read.need("x", "LABEL")
    with open_log(pd.DataFrame({"x": range(3_000)}), [need]) as log:
        with pytest.raises(KbevalError, match="over 2,000 groups"):
            Planner(log, Grouping(*log.fields[need]))
        with pytest.raises(KbevalError, match="more than 100"):
            labels(log, *log.fields[need])


@pytest.mark.parametrize("other", ["Caf\u00e9", "cafe\u0301", "caf\u00e9."])
def test_one_label_in_two_spellings_is_refused(read, column, other):
    need = read.need("x", "LABEL")
    with (
        open_log(column("caf\u00e9", other), [need]) as log,
        pytest.raises(KbevalError, match="both"),
    ):
        labels(log, *log.fields[need])


def test_ctrl_c_in_a_query_is_an_interrupt():
    with pytest.raises(KeyboardInterrupt), start_duck(None):
        raise RuntimeError("Query interrupted")


def test_a_draw_depends_on_each_of_hundreds_of_columns():
    values = np.vstack([np.zeros(300), np.eye(300)]).astype(int)
    need = Input(Role("all", (Pattern("*"),)), Kind.ATTRIBUTES)
    with open_log(pd.DataFrame(values).add_prefix("c"), [need]) as log:
        drawn = with_draw(log.engine, log.frame, log.frame.columns, 0, "u")
        assert len(set(log.engine.collect(drawn.select("u"))["u"])) == len(values)
