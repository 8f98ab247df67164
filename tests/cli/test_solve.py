import json
from pathlib import Path

import pytest

from benchmarks import solve_bases

EXAMPLES = Path(__file__).parents[2] / "examples"


def answers(cli, *words):
    return json.loads(cli("solve", *words, "--format", "json").stdout)["scenarios"]


@pytest.mark.parametrize("flags", [[], ["--all"], ["--all", "--cheapest"], ["--explain"]])
def test_example_1_gives_the_papers_sets(cli, flags):
    found = answers(cli, EXAMPLES / "paper" / "example1.kb", *flags)
    assert {name: (answer["sets"], answer["complete"]) for name, answer in found.items()} == {
        "good": ([{"A": True, "B": True}], True),
        "bad": ([{"B": False}], True),
        "irrelevant": ([{"A": False}], True),
    }


def test_a_stream_has_every_set_once_in_text_and_json(cli, tmp_path):
    path = tmp_path / "large.kb"
    path.write_text(solve_bases.as_kb(solve_bases.atomic(6, 50, 0.5)))
    one = [path, "--scenario", "s0"]
    lines = cli("solve", *one, "--all").stdout.splitlines()
    sets = answers(cli, *one, "--all")["s0"]["sets"]
    spelt = ["s0: " + ", ".join("not " * (not v) + c for c, v in d.items()) for d in sets]
    assert lines == spelt
    assert len(set(lines)) == len(lines) == answers(cli, *one, "--count")["s0"]["count"] > 1000
    assert "cut short at 100" in cli("solve", *one).stdout


def test_the_empty_set_and_no_set_are_told_apart(cli, tmp_path):
    path = tmp_path / "odd.kb"
    path.write_text("scenarios s, t\ncondition a\nif t then a and not a")
    assert [answer["sets"] for answer in answers(cli, path, "--all").values()] == [[{}], []]
    text = cli("solve", path).stdout
    assert "nothing to measure" in text
    assert "its own rules clash" in text


def test_an_explanation_negates_a_composite_rule(cli, tmp_path):
    path = tmp_path / "or.kb"
    path.write_text("scenarios s, t\ncondition a, b, c\nif t then a or (b and not c)")
    why = answers(cli, path, "--explain")["s"]["explanations"][0]["t"]
    assert why["fails_when"] == "not a and c, or not a and not b"


@pytest.mark.parametrize("flags", ["--scenario god", "--limit 0", "--all --limit 3"])
def test_bad_usage_exits_with_2(cli, flags):
    assert cli("solve", "ranking", *flags.split()).exit_code == 2
