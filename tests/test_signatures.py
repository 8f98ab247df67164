"""Every argument of every public call, given values of every wrong kind."""

from contextlib import suppress
from dataclasses import fields
from inspect import Parameter, signature

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.data.options import Reading

LOG = pd.DataFrame(
    {
        "session": np.arange(80) // 4,
        "item": np.arange(80) % 7,
        "time": pd.date_range("2024-01-01", periods=80, freq="h"),
        "arm": ["control", "treatment"] * 40,
        "outcome": np.arange(80.0) % 9,
    }
)
CALLS = {
    "load": {"source": "experiment"},
    "solve": {"rules": "clickstream"},
    "iter_sets": {"rules": "clickstream", "scenario": "fit"},
    "check": {"rules": "clickstream"},
    "plan": {"rules": "clickstream"},
    "judge": {"rules": "clickstream", "data": LOG},
    "draft": {"data": LOG},
    "compare": {"clicks": LOG, "models": "MC"},
}
WRONG = [object(), [object()], {3: object()}, b"x", 1j, LOG.outcome]
ODD = ["x", -3, 2.5, True, [3], {"item": None}, [("item",)]]


def arguments(call):
    for name, parameter in signature(getattr(kbeval, call)).parameters.items():
        if parameter.kind is not Parameter.VAR_KEYWORD:
            yield name
        elif call == "judge":
            yield from (option.name for option in fields(Reading))


@pytest.mark.parametrize(
    ("call", "name"), [(call, name) for call in CALLS for name in dict.fromkeys(arguments(call))]
)
def test_no_argument_gives_a_raw_error(call, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in WRONG:
        with pytest.raises(kbeval.KbevalError):
            getattr(kbeval, call)(**CALLS[call] | {name: value})
    for value in (odd for odd in ODD if (name, odd) != ("master", "x")):  # that would start Spark
        with suppress(kbeval.KbevalError):
            getattr(kbeval, call)(**CALLS[call] | {name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kbeval.compare(LOG, top=None), "`top` is a whole number, not None"),
        (lambda: kbeval.judge("ranking", LOG, alpha="0.05"), "`alpha` is a number, not '0.05'"),
        (lambda: kbeval.judge("ranking", LOG, ["item"]), "`columns` is a dict from roles"),
        (lambda: kbeval.judge("ranking", LOG, sequential="false"), "True, False or None"),
        (lambda: kbeval.load("ranking", testers=[len]), "under `@kbeval.tester`"),
        (lambda: kbeval.write_report("report.html", kbeval.check("clickstream")), "`result`"),
        (lambda: kbeval.tester(of="number"), "`of` is a `kbeval.Kind`"),
        (lambda: kbeval.mean(LOG, "outcome"), "`log` is the `log` that a tester is given"),
        (lambda: kbeval.sample(LOG, outcome=None, by=None), "`log`"),
    ],
)
def test_the_error_names_the_argument(call, message):
    with pytest.raises(kbeval.KbevalError, match=message):
        call()


def test_numpy_values_and_generators_pass_for_plain_ones():
    plain = kbeval.judge("experiment", LOG, given=["randomised"], seed=3, alpha=0.25)
    given = (name for name in ["randomised"])
    numpys = {"seed": np.int64(3), "alpha": np.float32(0.25), "sequential": np.False_}
    other = kbeval.judge("experiment", LOG, {"arm": LOG.columns[3:4]}, given=given, **numpys)
    assert other.to_dict() == plain.to_dict()
    assert plain.failures(fail_on="bad") == []
