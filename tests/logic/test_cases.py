import json
import random
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest

import kbeval
from kbeval.data import texts
from kbeval.logic.cases import Cells
from kbeval.logic.checkup import Checkup
from kbeval.logic.refuting import tried
from kbeval.model.formulas import as_word
from tests.logic.bases import random_base, worlds

RULES = """
scenarios leak, frost, theft
condition wet, alarm
condition trend: up | none | down
if leak then wet
if frost then not wet and trend is down
if theft then alarm
if not theft then not alarm
"""
CASES = "scenario,wet,alarm,trend\nleak,yes,no,none\nfrost,yes,,\nleak,,,up\nfrost,1,0,down\n"


@pytest.fixture
def check(cli, tmp_path):
    def run(cases, rules=RULES, *options):
        (tmp_path / "r.kb").write_text(rules)
        (tmp_path / "c.csv").write_text(cases)
        return cli("check", tmp_path / "r.kb", "--cases", tmp_path / "c.csv", *options)

    return run


def found(result, code):
    return [finding for finding in result["findings"] if finding["code"] == code]


def as_json(check, cases, rules=RULES):
    return json.loads(check(cases, rules, "--format", "json").stdout)


def test_cases_agree_with_brute_force():
    joint = 0
    for seed in range(120):
        base, draw = replace(random_base(seed), givens={}), random.Random(seed)
        rows = [
            (
                draw.choice(base.scenarios),
                {
                    n: draw.choice(c.values)
                    for n, c in base.conditions.items()
                    if draw.random() < 0.7
                },
            )
            for _ in range(8)
        ]
        columns = {n: [as_word(facts.get(n, "")) for _, facts in rows] for n in base.conditions}
        columns["scenario"] = [scenario for scenario, _ in rows]
        cells = Cells("t", list(columns), lambda names, c=columns: [c[n] for n in names], {}, [""])
        trial = tried(Checkup("random", ()), base, cells)

        def fits(scenario, facts, rules=None, base=base):
            return any(facts.items() <= world.items() for world in worlds(base, scenario, rules))

        outcomes = Counter()
        for row, (truth, facts) in enumerate(rows, 1):
            left = [s for s in base.scenarios if fits(s, facts)]
            right = "decided" if len(left) == 1 else "undecided"
            outcomes[right if truth in left else "wrong" if left else "contradicted"] += 1
            blamed = [f.clash.rules for f in trial.findings if row in f.rows]
            assert bool(blamed) == (truth not in left), seed
            for rules in blamed:
                assert not fits(truth, facts, rules)
                assert all(fits(truth, facts, [r for r in rules if r is not o]) for o in rules)
                joint += len(rules) > 1
            alone = {(rule,) for rule in base.rules if not fits(truth, facts, [rule])}
            assert alone <= set(blamed), seed
        assert all(getattr(trial.cases, kind) == number for kind, number in outcomes.items())
    assert joint


def test_a_refuted_rule_is_a_fault_with_its_rows(check):
    result = as_json(check, CASES)
    ((refuted,), (untested,)) = found(result, "refuted-rule"), found(result, "untested-rule")
    assert (refuted["line"], refuted["rows"], refuted["severity"]) == (6, [2, 4], "fault")
    assert (untested["line"], untested["severity"], result["ok"]) == (7, "note", False)
    tally = [result["cases"][key] for key in ("total", "decided", "undecided", "wrong")]
    assert tally == [4, 1, 1, 2]
    text = check(CASES)
    assert text.exit_code == 1
    assert "fails in rows 2 and 4 of" in text.stdout
    assert "Of 4 cases, the rules would decide 1 rightly, leave 1 undecided" in text.stdout


def test_a_frame_is_read_like_a_file(check, tmp_path):
    expected = as_json(check, CASES)["cases"]
    frame = pd.DataFrame(
        {
            "Scenario": ["Leak", "frost", "leak", "frost", None],
            "wet": [1.0, 1.0, None, 1.0, 0.0],
            "alarm": [False, None, None, False, None],
            "trend": ["none", "?", " UP ", "down", None],
            "notes": [[1], [], [], [], []],
        }
    )
    result = kbeval.check(tmp_path / "r.kb", cases=frame).to_dict()
    assert result["cases"] == expected | {"left_out": 1}
    assert "`notes`" in found(result, "unused-column")[0]["message"]


def test_rows_keep_their_numbers_in_a_long_file(check):
    cases = "scenario,wet\n" + "leak,true\n" * 150_000 + "leak,false\nleak,true\n"
    assert found(as_json(check, cases), "refuted-rule")[0]["rows"] == [150_001]


def test_an_assumption_fills_a_blank_and_yields_to_a_cell(check):
    rules = "scenarios s, t\ncondition a, on\ngiven on\nif s and on then a\nif t then not a"
    result = as_json(check, "scenario,a,on\ns,no,no\ns,no,\n", rules)
    (refuted,) = found(result, "refuted-rule")
    assert (refuted["rows"], refuted["because"]["assumptions"]) == ([2], ["on"])
    assert found(result, "unmet-assumption")[0]["rows"] == [1]


def test_a_case_may_have_several_causes_or_none(check):
    rules = "causes a, b\ncondition x, y\nif a then x\nif x then a\nif b then y\nif y then a or b"
    result = as_json(
        check, "scenario,x,y\na + b,yes,yes\nnone,no,no\nb,no,yes\nnone,no,yes\n", rules
    )
    (refuted,) = found(result, "refuted-rule")
    assert (refuted["line"], refuted["rows"]) == (6, [4])
    assert [result["cases"][key] for key in ("decided", "undecided", "wrong")] == [2, 1, 1]


def test_a_module_is_one_column(check):
    rules = 'include "experiment" as sales\nscenarios ship, hold\n'
    rules += "if ship then sales is good\nif hold then sales is not good"
    result = as_json(check, "scenario,sales\nship,good\nship,bad\n", rules)
    assert found(result, "refuted-rule")[0]["rows"] == [2]
    assert [finding["line"] for finding in found(result, "untested-rule")] == [4]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ("cause,wet\nleak,yes\n", "has no column `scenario`"),
        ("scenario,damp\nleak,yes\n", "no column for a condition"),
        ("scenario,wet,alarms\nleak,yes,no\n", "did you mean `alarm`?"),
        ("scenario,wet,Wet\nleak,yes,no\n", "wet"),
        ("scenario,wet\nleak,yes\nlaek,no\n", "row 2 of"),
        ("scenario,wet\nleak,maybe\n", "`wet` has no value `maybe`"),
        ("scenario,wet\n,yes\n", "no row of"),
        ("scenario,wet\n" + "leak,yes\n" * 51, "too-large"),
    ],
)
def test_a_bad_table_is_refused(check, cases, message, monkeypatch):
    monkeypatch.setattr(texts, "MOST_CELLS", 100)
    done = check(cases)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
