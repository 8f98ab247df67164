from pathlib import Path

import pytest

from kbeval.model.errors import KbevalError
from kbeval.model.expressions import Column
from kbeval.rules import limits
from kbeval.rules.loading import Overrides, load_rules

BASE = """\
scenarios good, bad
set goal = 1 "the target"
role outcome "what counts"
column outcome = clicks
condition A
condition C = level(of: outcome, against: goal)
given A
if good then A
"""


@pytest.fixture
def load(tmp_path, monkeypatch, testers):
    """Writes the files, and loads `top`."""
    monkeypatch.chdir(tmp_path)

    def load(top, overrides=None, **others):
        for name, text in {"top": top, "base": BASE, **others}.items():
            path = Path(f"{name.replace('__', '/')}.kb")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_rules("top.kb", testers, overrides or Overrides())

    return load


def only_problem(work, *arguments, **keywords):
    with pytest.raises(KbevalError) as raised:
        work(*arguments, **keywords)
    (problem,) = raised.value.problems
    return problem


def test_an_including_file_wins_wherever_its_include_stands(load):
    rules = load('set goal = 2\ncolumn outcome = sales\ngiven not A\ninclude "base.kb"')
    arguments = rules.conditions["C"].call.arguments
    (outcome,) = arguments["of"]
    assert arguments["against"].value == 2
    assert (outcome.sources, str(outcome.span)) == ((Column("sales"),), "top.kb:2")
    assert (outcome.description, rules.settings["goal"].description) == (
        "what counts",
        "the target",
    )
    assert rules.givens["A"].values == (False,)
    assert str(rules.rules[0].span) == "base.kb:8"


def test_overrides_win_over_every_file(load):
    overrides = Overrides({"outcome": "spend"}, {"goal": "3%"}, {"A": "true"})
    rules = load('include "base"\nset goal = 2\ncolumn outcome = sales\ngiven not A', overrides)
    arguments = rules.conditions["C"].call.arguments
    assert (arguments["against"].value, arguments["against"].percent) == (0.03, True)
    assert arguments["of"][0].sources == (Column("spend"),)
    assert rules.givens["A"].values == (True,)


def test_a_file_reached_twice_is_read_once_and_paths_are_relative(load):
    rules = load(
        'include "sub/left.kb"\ninclude "right.kb"',
        sub__left='include "../base.kb"\nset goal = 5',
        right='include "base.kb"',
    )
    assert len(rules.rules) == 1
    assert rules.settings["goal"].value.value == 5


def test_siblings_that_disagree_must_be_settled(load):
    sides = {side: f'include "base"\nset goal = {n}' for n, side in enumerate(["left", "right"])}
    top = 'include "left"\ninclude "right"\n'
    assert only_problem(load, top, **sides).code == "conflict"
    assert load(top + "set goal = 7", **sides).settings["goal"].value.value == 7


def test_the_same_scenarios_may_be_declared_again_with_meanings(load):
    rules = load('include "base"\nscenarios bad "It hurts", good')
    assert (rules.scenarios, rules.meanings) == (("good", "bad"), {"bad": "It hurts"})


def test_a_files_scenario_lines_add_up_but_cannot_extend_an_included_list(load):
    assert load("scenarios a\nscenarios b, c").scenarios == ("a", "b", "c")
    assert (
        only_problem(load, 'include "base"\nscenarios odd\nalways not odd').code
        == "other-scenarios"
    )


def test_a_cycle_is_named(load):
    problem = only_problem(load, 'include "a"', a='include "b"', b='\ninclude "./a.kb"')
    assert (problem.message, str(problem.span)) == ("a.kb includes b.kb includes a.kb", "b.kb:2")


def test_a_missing_include_is_the_only_error(load):
    problem = only_problem(load, 'include "bsae.kb"\nif good then A')
    assert "did you mean `base.kb`" in problem.hint


def test_includes_have_a_depth_limit(load):
    chain = {f"f{n}": f'include "f{n + 1}"' for n in range(limits.DEEPEST_INCLUDE + 5)}
    assert only_problem(load, 'include "f0"', **chain).code == "too-large"


def test_a_gigabyte_is_refused_unread(tmp_path):
    with (tmp_path / "huge.kb").open("wb") as sparse:
        sparse.truncate(2**30)
    assert only_problem(load_rules, tmp_path / "huge.kb", {}).code == "too-large"


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 2)])
def test_another_encoding_is_named(load, encoding, line):
    problem = only_problem(load, "scenarios a, b\n# café".encode(encoding))
    assert f"line {line} is not UTF-8" in problem.message


def test_a_log_or_a_folder_is_not_taken_for_rules(tmp_path):
    (tmp_path / "log.csv").write_text("a,b\n1,2\n")
    assert "it is a log" in only_problem(load_rules, tmp_path / "log.csv", {}).message
    assert only_problem(load_rules, tmp_path, {}).code == "missing-rules"


def test_bad_arguments_can_be_collected_for_check(tmp_path, testers):
    path = tmp_path / "shop.kb"
    path.write_text(BASE.replace("against:", "model: forest, aginst:"))
    faults = []
    rules = load_rules(path, testers, faults=faults)
    assert [fault.code for fault in faults] == ["unknown-value", "unknown-argument"]
    assert rules.conditions["C"].values == testers["level"].values
