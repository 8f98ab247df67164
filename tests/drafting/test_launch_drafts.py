import re

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.simulate.launch import simulate
from kbeval.simulate.launch_worlds import WORLDS


def log_of(world):
    log = simulate(WORLDS[world], 12, 1).table.to_pandas(date_as_object=False)
    return log.rename(columns={"unit": "market", "time": "date", "outcome": "sales"})


def verdict_of(log, tmp_path, assumption):
    """With the assumption that the draft asks for, and does not make."""
    text = kbeval.draft(log).text
    assert f"# given {assumption}" in text
    assert not re.search("^given", text, re.M)
    (tmp_path / "draft.kb").write_text(text)
    return kbeval.judge(tmp_path / "draft.kb", log, given=[assumption])


@pytest.mark.parametrize("world", ["good", "stages", "everyone"])
@pytest.mark.parametrize("flag", ["live", "treated"])
def test_each_design_is_recognised(world, flag, tmp_path):
    log = log_of(world).rename(columns={"after": flag})
    assert verdict_of(log, tmp_path, WORLDS[world].given).scenario == "good"


def test_a_launch_date_beside_a_flag_for_ever_treated(tmp_path):
    log = log_of("stages")
    log["launch_date"] = log.date.where(log.after == 1).groupby(log.market).transform("min")
    log["treat"] = log.launch_date.notna().astype(int)
    verdict = verdict_of(log.drop(columns="after"), tmp_path, "parallel_trends")
    assert verdict.effect == verdict_of(log_of("stages"), tmp_path, "parallel_trends").effect


def test_the_unit_is_what_got_the_change_and_not_its_customers_or_its_wave():
    log = log_of("stages")
    log = log.loc[log.index.repeat(3)].reset_index(drop=True)
    place = pd.factorize(log.market)[0]
    log["customer_id"], log["wave"] = place * 10 + log.index % 3, place % 4
    guesses = {guess.role: guess.columns for guess in kbeval.draft(log).guesses}
    assert guesses["unit"] == ("market",)


def test_months_and_a_measure_of_any_name(tmp_path):
    log = log_of("stages").rename(columns={"sales": "riders"})
    months = pd.period_range("2015-01", periods=log.date.nunique(), freq="M").astype(str)
    log["month"] = np.tile(months, 12)
    verdict = verdict_of(log.drop(columns="date"), tmp_path, "parallel_trends")
    assert verdict.effect.metric == "riders per unit and month"


def test_a_panel_that_marks_no_launch_asks_for_it():
    draft = kbeval.draft(log_of("good").drop(columns="after").rename(columns={"sales": "riders"}))
    assert draft.rule_base == "experiment"
    assert '# column after = (market = "region 9" and date >= 2023-07-30)' in draft.text
