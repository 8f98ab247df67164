"""`judge` from end to end, on a small rule base with a tester of its own."""

import json

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval import Kind, Measurement

RULES = """
scenarios up "It rose.", flat, down
set margin = 0.1
role extra optional "a second opinion"
condition change = average(of: gain, margin: margin)
condition second = average(of: extra, margin: margin)
condition fair "nothing else moved it"
if up and fair then change is positive
if flat and fair then change is none
if down and fair then change is negative
if up then second is positive
if flat then second is none
if down then second is negative
"""


@kbeval.tester(of=Kind.NUMBER, margin=Kind.AMOUNT)
def average(log, *, of, margin):
    return Measurement(kbeval.mean(log, of), margin.value)


@pytest.fixture
def judge(tmp_path):
    def run(log, extra_rules="", **options):
        path = tmp_path / "rules.kb"
        path.write_text(RULES + extra_rules)
        return kbeval.judge(path, log, testers=[average], **options)

    return run


def gains(mean, rows=4_000, **columns):
    noise = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"gain": mean + noise - noise.mean(), **columns})


def test_decided_cites_rule_evidence_and_assumption(judge):
    verdict = judge(gains(0.5), given=["fair"])
    found = verdict.to_dict()
    assert (found["status"], found["scenario"], found["assumptions"]) == ("decided", "up", ["fair"])
    why = found["ruled_out"]["flat"]
    assert (why["conditions"], why["assumptions"]) == (["change"], ["fair"])
    assert [rule["line"] for rule in why["rules"]] == [9]
    assert repr(verdict).splitlines()[1] == "Decided: up. It rose."


@pytest.mark.parametrize("mean", [0.5, 0.0, -0.3])
def test_the_verdict_changes_at_the_margin_that_it_names(judge, mean):
    def scenario(margin):
        return judge(gains(mean), given=["fair"], settings={"margin": margin}).scenario

    (point,) = judge(gains(mean), given=["fair"]).tipping
    assert {scenario(point.changes_at * 0.99), scenario(point.changes_at * 1.01)} == {
        None,
        scenario(0.1),
    }


def test_an_assumption_comes_last_with_the_verdict_that_it_gives(judge):
    column, assumption = judge(gains(-0.5)).next
    assert (column.kind, column.roles) == ("column", ("extra",))
    assert "a second opinion" in column.advice
    assert (assumption.conditions, assumption.verdict) == (("fair",), "down")


def test_the_data_that_it_asks_for_is_about_what_decides(judge):
    step = judge(gains(0.15, 400), given=["fair"]).next[0]
    assert (step.kind, step.verdict, step.unit) == ("data", "up", "row")
    assert judge(gains(0.15, round((400 + step.more) * 1.15)), given=["fair"]).scenario == "up"
    assert judge(gains(0.15, round((400 + step.more) * 0.7)), given=["fair"]).scenario is None


def test_it_names_an_assumption_that_is_needed_but_not_enough(judge):
    steps = judge(gains(0.15, 400)).next
    assert [(step.kind, step.verdict) for step in steps] == [
        ("data", "up"),
        ("column", None),
        ("assumption", None),
    ]
    assert "also have to assume `fair`" in steps[0].advice


def test_contradicted_shows_the_clash(judge):
    verdict = judge(gains(0.5, extra=gains(-0.5).gain), given=["fair"])
    assert (verdict.status, verdict.possible) == ("contradicted", ())
    assert set(verdict.clash.findings) == {"change", "second"}
    assert [str(given) for given in verdict.clash.givens] == ["fair"]
    assert verdict.failures()


def test_a_testers_filter_and_expression_may_name_roles(judge):
    log = gains(0.5, side=np.arange(4_000) % 2).rename(columns={"gain": "Net Gain"})
    extra = "condition odd = average(of: (gain * 2), margin: 1, where: side = 1 and gain > 0)"
    found = judge(log, extra, columns={"gain": "Net Gain"}).conditions["odd"]
    assert found.estimate == pytest.approx(
        2 * log["Net Gain"][(log.side == 1) & (log["Net Gain"] > 0)].mean()
    )


def test_segments_and_periods_share_alpha_and_changes_are_marked(judge):
    day = np.arange(8_400) % 21
    log = gains(
        np.where(day < 14, 0.6, -0.6),
        len(day),
        time=pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(day, unit="D"),
        shop=np.where(np.arange(len(day)) % 2, "a", "b"),
    )
    verdict = judge(log, given=["fair"], by="shop", every="week")
    assert [(g.key, g.scenario, g.changed_from) for g in verdict.groups[:3]] == [
        ("a / 2024-01-01", "up", None),
        ("a / 2024-01-08", "up", None),
        ("a / 2024-01-15", "down", "up"),
    ]
    assert sum(
        part.conditions["change"].alpha for part in (verdict, *verdict.groups)
    ) == pytest.approx(0.05)
    assert len(verdict.failures(fail_on=["down"])) == len(verdict.failures(expect="up")) == 2
    assert "changed from up" in repr(verdict)
    assert len(verdict.to_pandas()) == 2 * 7
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_users_text_cannot_drive_the_terminal(judge):
    shown = repr(judge(gains(0.5, shop="\x1b[2J[red]a\nb"), by="shop"))
    assert "\x1b" not in shown
    assert r"\x1b[2J[red]a\nb" in shown


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0}, {"alpha": float("nan")}, {"every": "weak"}, {"every": "day"}, {"by": "nope"}],
)
def test_bad_options_are_errors(judge, options):
    with pytest.raises(kbeval.KbevalError):
        judge(gains(0.5), **options)
