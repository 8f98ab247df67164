"""`judge` with causes and with observed facts, from the outside."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kbeval
from kbeval.cli.judge import command
from kbeval.model.errors import KbevalError

SHOP = """
causes outage "The site was down", discount
condition visits = level(of: n_visits, against: 100, margin: 2)
condition basket = level(of: size, against: 10, margin: 1)
condition steady "Nothing else moves the basket"
condition alarm
if outage then visits is negative
if visits is negative then outage
if discount and steady then basket is positive
if not discount and steady then basket is none
"""
TRIAGE = """
scenarios flu, cold
condition fever "Over 38 degrees"
condition cough: dry | wet | none
condition honest
if flu then fever and cough is dry
if cold and honest then not fever
"""


@pytest.fixture
def rules(tmp_path):
    def written(text):
        (tmp_path / "rules.kb").write_text(text)
        return str(tmp_path / "rules.kb")

    return written


@pytest.fixture
def log():
    """A discount throughout, and an outage in the second week."""
    draw, day = np.random.default_rng(0), np.repeat(np.arange(14), 100)
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-04") + pd.to_timedelta(day, "D"),
            "n_visits": draw.normal(100 - 30 * (day >= 7), 2),
            "size": draw.normal(14, 2, day.size),
        }
    )


def test_two_causes_are_found_in_a_log_and_in_its_periods(rules, log, tmp_path):
    verdict = kbeval.judge(rules(SHOP), log, given=["steady"], every="week")
    before, after = verdict.groups
    assert before.causes == {"outage": "absent", "discount": "present"}
    assert after.causes == {"outage": "present", "discount": "present"}
    assert (after.status, after.scenario, after.changed_from) == ("decided", None, "discount")
    assert "Failed: `2024-03-11` shows outage present." in verdict.failures(fail_on="outage")
    assert verdict.failures(expect="discount", fail_on="not discount") == []
    assert verdict.failures(expect="not outage")[-1].endswith("does not show `not outage`.")
    assert "changed from discount to outage and discount" in " ".join(repr(verdict).split())
    kbeval.write_report(verdict, tmp_path / "report.html")
    assert "discount is present" in (tmp_path / "report.html").read_text()


def test_an_unknown_cause_names_the_assumption_that_would_settle_it(rules, log):
    verdict = kbeval.judge(rules(SHOP), log[:700])
    assert (verdict.status, verdict.explanations.smallest) == ("undecided", ((),))
    (step,) = verdict.next
    assert (step.kind, step.verdict) == ("assumption", "discount present")


def test_no_cause_at_all_is_a_decision(rules):
    observed = {"visits": "none", "basket": "none"}
    verdict = kbeval.judge(rules(SHOP), observed=observed, given=["steady"])
    assert (verdict.status, verdict.possible, verdict.failures()) == ("decided", (), [])
    assert repr(verdict).startswith("Decided: no cause is present.")


def test_an_observation_does_not_overrule_the_log(rules, log):
    verdict = kbeval.judge(rules(SHOP), log[:700], observed={"outage": "present"})
    assert (verdict.status, set(verdict.causes.values())) == ("contradicted", {"unknown"})
    clash = verdict.to_dict()["clash"]
    assert (clash["observed"], clash["conditions"]) == (["outage"], ["visits"])


def test_observed_facts_stay_apart_from_assumptions(rules, tmp_path):
    arguments = [rules(TRIAGE), "--observed", "fever", "--given", "honest", "--expect", "flu"]
    done = CliRunner().invoke(command, [*arguments, "--format", "json"])
    told = json.loads(done.output)
    assert (done.exit_code, told["observed"], told["assumptions"]) == (0, ["fever"], ["honest"])
    why = told["ruled_out"]["cold"]
    assert (why["observed"], why["assumptions"]) == (["fever"], ["honest"])
    text = CliRunner().invoke(command, [*arguments, "--report", str(tmp_path / "r.html")]).output
    assert "cold, because you observed fever and you assume honest" in text
    assert "<b>Observed:</b> Over 38 degrees" in (tmp_path / "r.html").read_text()


def test_an_observation_can_refute_an_assumption(rules):
    verdict = kbeval.judge(rules(TRIAGE), given=["honest"], observed={"honest": False})
    assert verdict.failures() == ["Failed: the case contradicts the rules."]


def test_solve_lists_what_is_left_to_measure(rules):
    solution = kbeval.solve(rules(TRIAGE), observed=["fever"], scenario="flu").to_dict()
    assert solution["observed"] == ["fever"]
    assert solution["scenarios"]["flu"]["sets"] == [{"honest": True}]
    assert "Ruled out: flu." in repr(kbeval.solve(rules(TRIAGE), observed=["cough=not dry"]))


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        (TRIAGE, {"observed": ["fevre"]}, "unknown-name"),
        (TRIAGE, {"observed": ["cough=damp"]}, "unknown-value"),
        (TRIAGE, {"observed": {"cough": True}}, "needs-value"),
        (TRIAGE, {"observed": ["flu"]}, "bad-observed"),
        (TRIAGE, {"observed": ["fever", "not fever"]}, "impossible-given"),
        (TRIAGE, {"by": "ward"}, "empty-log"),
        (SHOP, {"observed": ["visits=none"]}, "empty-log"),
    ],
)
def test_bad_facts_and_a_missing_log_are_refused(rules, text, options, code):
    with pytest.raises(KbevalError) as raised:
        kbeval.judge(rules(text), **options)
    assert [problem.code for problem in raised.value.problems] == [code]


def test_forty_causes_are_judged_without_listing_their_combinations(rules):
    draw, symptoms = random.Random(0), [f"s{n}" for n in range(80)]
    effects = {f"c{n}": draw.sample(symptoms, 5) for n in range(40)}
    sources = {s: [cause for cause in effects if s in effects[cause]] for s in symptoms}
    lines = [f"causes {', '.join(effects)}", f"condition {', '.join(symptoms)}"]
    lines += [f"if {cause} then {' and '.join(own)}" for cause, own in effects.items()]
    lines += [f"if {s} then {' or '.join(own)}" for s, own in sources.items() if own]
    true = set(draw.sample(list(effects), 6))
    observed = {s: not true.isdisjoint(sources[s]) for s in symptoms[:40]}
    verdict = kbeval.judge(rules("\n".join(lines)), observed=observed)
    assert set(verdict.shown) <= true <= set(verdict.possible) < set(effects)
