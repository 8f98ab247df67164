"""What a user passes is used or refused, and never dropped."""

import json

import pandas as pd
import pytest

import kbeval

LOG = pd.DataFrame({"unit": range(40), "arm": ["control", "new"] * 20, "outcome": range(40)})


@pytest.fixture
def log(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def test_every_filter_holds(cli, log):
    filters = ("--where", "unit < 4 or unit >= 30", "--where", "unit < 36")
    done = cli("judge", "experiment", log, *filters, "--format", "json")
    assert json.loads(done.stdout)["log"]["left_out"] == {"not matched by the filter": 30}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--expect bad --expect good", "--expect can be given only once"),
        ("--by arm --by=unit", "--by can be given only once"),
        ("--given randomised --given randomised=false", "`randomised` is already set"),
        ("--set margin=1 --set margin=2", "`margin` is already set"),
        ("--set margin", "NAME=VALUE"),
    ],
)
def test_options_that_disagree_are_refused(cli, log, words, message):
    done = cli("judge", "experiment", log, *words.split())
    assert done.exit_code == 2
    assert message in done.stderr


def test_a_dash_is_standard_output(cli, log, monkeypatch):
    monkeypatch.chdir(log.parent)
    assert 'include "experiment"' in cli("init", log, "-o", "-").stdout
    assert list(log.parent.iterdir()) == [log]


def test_assumptions_are_written_as_on_the_command_line():
    rules = kbeval.load("experiment", given={"randomised", "parallel_trends=false"})
    assert rules.givens["randomised"].values == (True,)
    assert rules.givens["parallel_trends"].values == (False,)


def test_join_keys_can_be_a_tuple():
    tiers = LOG[["unit", "arm"]].assign(tier=[1, 1, 2, 2] * 10)
    verdict = kbeval.judge("experiment", LOG, join={("unit", "arm"): tiers}, where="tier = 1")
    assert verdict.to_dict()["log"]["left_out"] == {"not matched by the filter": 20}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sed": 1}, "`seed`"),
        ({"join": "items.csv:unit"}, "maps keys to tables"),
        ({"where": LOG["unit"] > 3}, "is text"),
    ],
)
def test_a_mistaken_keyword_is_named(options, message):
    with pytest.raises(kbeval.KbevalError, match=message):
        kbeval.judge("experiment", LOG, **options)


def test_data_before_rules_is_named():
    with pytest.raises(kbeval.KbevalError, match="rules come first"):
        kbeval.judge(LOG, "experiment")


def test_check_reports_a_bad_argument_in_python_too(cli, tmp_path):
    rules = tmp_path / "a.kb"
    rules.write_text("scenarios a, b\ncondition x = level(off: y)\nif a then x is positive\n")
    checkup = kbeval.check(rules)
    assert "bad-argument" in str(checkup)
    assert checkup.to_dict() == json.loads(cli("check", rules, "--format", "json").stdout)
