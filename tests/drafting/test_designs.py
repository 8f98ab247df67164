"""`init` on summary rows, units that chose, switchbacks and long tails."""

import numpy as np
import pytest

import kbeval
from benchmarks import compared_arms as worlds


def drafted(log, tmp_path, *given):
    draft = kbeval.draft(log)
    (rules := tmp_path / "draft.kb").write_text(draft.text)
    assert f"\n# given {given[0]}\n" in draft.text
    assert f"\ngiven {given[0]}" not in draft.text
    return draft, kbeval.judge(rules, log, given=given)


def bound(draft):
    return {guess.role: guess.columns for guess in draft.guesses}


@pytest.mark.parametrize("spread", ["var_spend", "stddev", "spend_std_err"])
def test_summary_rows_with_any_kind_of_spread(tmp_path, spread):
    case = worlds.summaries(0, 0.15)
    log = case.data.rename(columns={"n": "users", "outcome": "avg_spend"})
    variance = log.pop("spread")
    forms = {"stddev": variance**0.5, "spend_std_err": (variance / log.users) ** 0.5}
    _, verdict = drafted(
        log.assign(**{spread: forms.get(spread, variance)}), tmp_path, "randomised"
    )
    wanted = kbeval.judge(data=case.data, **case.options | {"settings": {}})
    assert verdict.effect.interval == pytest.approx(wanted.effect.interval)


def test_running_summaries_of_a_harm(tmp_path):
    names = {"outcome": "mean_latency", "spread": "variance"}
    log = worlds.summaries(0, 0.15, "running").data.rename(columns=names)
    draft, verdict = drafted(log, tmp_path, "randomised")
    assert "\nset running_totals = yes" in draft.text
    assert verdict.scenario == "bad"


@pytest.mark.parametrize("arm", ["opted_in", "treated"])
def test_users_who_chose_are_told_by_a_name_or_by_their_traits(tmp_path, arm):
    log = worlds.opt_in(0, 0.2, size=3_000).data.rename(columns={"outcome": "revenue"})
    log[arm] = (log.pop("arm") == "new") * 1
    log["sessions"] = np.ceil(log.revenue / 10)
    draft, verdict = drafted(log, tmp_path, "no_hidden_confounders")
    assert set(bound(draft)["covariates"]) == {
        "baseline",
        "x_age",
        "x_plan",
        "x_region",
        "x_visits",
    }
    assert verdict.scenario == "good"


def test_covariates_of_like_arms_are_only_offered(tmp_path):
    draft, _ = drafted(worlds.known_users(0, size=2_000).data, tmp_path, "randomised")
    assert "\n# column covariates = x_age\n" in draft.text
    assert "covariates" not in bound(draft)


@pytest.mark.parametrize("cities", [1, 4])
def test_a_switchback_in_one_city_or_several(tmp_path, cities):
    log = worlds.turns(0, 0.3, hours=3, cities=cities).data.drop(columns="per")
    log["block"] = log.pop("unit") % 112
    draft, verdict = drafted(log.rename(columns={"outcome": "revenue"}), tmp_path, "randomised")
    roles = bound(draft)
    assert (roles["unit"][-1], "strata" in roles) == ("block", cities > 1)
    assert "# given no_carry_over" in draft.text
    assert verdict.scenario == "good"


def test_a_cap_and_a_percentile_are_offered_where_they_fit():
    spend = worlds.resellers(0).data.rename(columns={"outcome": "revenue"})
    waits = worlds.latencies(0).data.rename(columns={"outcome": "latency_ms"})
    texts = [kbeval.draft(log).text for log in (spend, waits)]
    assert [("# set cap" in text, "# set quantile" in text) for text in texts] == [(1, 0), (0, 1)]
