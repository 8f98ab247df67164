import pytest

from kbeval.model.expressions import Column
from kbeval.model.roles import Pattern
from kbeval.rules.loading import Overrides, override

CALL = "condition C = level(of: outcome, against: goal)\nset goal = 1\n"


def arguments(read, passed, more="", **overrides):
    text = f"condition C = level(of: outcome, against: -2.5, {passed})\n{more}"
    return read(text, **overrides).conditions["C"].call.arguments


def test_what_is_left_out_gets_its_default(read):
    filled = arguments(read, "")
    assert filled["against"].value == -2.5
    assert (str(filled["margin"]), filled["model"], filled["control"]) == ("1%", "tree", None)
    assert filled["on"] == ()
    assert [(role.name, role.optional) for role in filled["of"] + filled["user"]] == [
        ("outcome", False),
        ("user", True),
    ]


def test_a_role_that_a_call_names_is_required_unless_declared_optional(read):
    assert not arguments(read, "on: user")["user"][0].optional
    assert arguments(read, "on: user", "role user optional")["on"][0].optional


def test_lists_take_roles_patterns_and_expressions(read):
    roles = arguments(read, "on: [shop, p_*, (a*b),\n]", "column shop = x, y")["on"]
    assert [role.name for role in roles] == ["shop", "p_*", "(a*b)"]
    assert roles[0].sources + roles[1].sources == (Column("x"), Column("y"), Pattern("p_*"))


@pytest.mark.parametrize(
    ("passed", "more", "settings", "word"),
    [
        ("control: holdout", "", {}, "holdout"),
        ("control: 007", "", {}, "007"),
        ("control: 2024-03-01", "", {}, "2024-03-01"),
        ("control: control", "set control", {}, None),
        ("control: control", "set control = 0", {}, "0"),
        ('control: "control"', 'set control = x "why"', {}, "control"),
        ("control: control", "set control", {"control": "No E-Mail"}, "No E-Mail"),
        ("control: control", "set control", {"control": "it's #1"}, "it's #1"),
        ("control: control", "set control", {"control": '"a b"'}, "a b"),
        ("control: control", "set control", {"control": 1}, "1"),
    ],
)
def test_words(read, passed, more, settings, word):
    assert arguments(read, passed, more, settings=settings)["control"] == word


def test_where_keeps_its_text_and_its_names_may_be_bound(read):
    rules = read(
        'condition C = level(where: device = "a,b" and\n price*2 > 100, of: (n/d), against: 0)\n'
        "column device = platform\ncolumn d = views"
    )
    assert rules.conditions["C"].call.where.text == 'device = "a,b" and price*2 > 100'
    assert rules.roles["device"].sources == (Column("platform"),)


def test_an_id_may_be_several_columns(read):
    assert len(arguments(read, "", "column user = shop, member")["user"][0].sources) == 2


def test_overriding_later_equals_overriding_at_once(read):
    changes = {"columns": {"outcome": ["a b"], "time": "day"}, "settings": {"goal": 0.5}}
    rules = read(CALL)
    assert override(rules, Overrides(**changes)) == read(CALL, **changes)
    assert rules == read(CALL) != read(CALL, **changes)


@pytest.mark.parametrize(
    ("overrides", "code", "told"),
    [
        ({"columns": {"outcom": "x"}}, "unknown-role", "`outcome`"),
        ({"columns": {"outcome": "x,y"}}, "wrong-kind", "one column"),
        ({"columns": {"outcome": ""}}, "bad-option", "outcome="),
        ({"columns": {"outcome": "(a >)"}}, "syntax", "-c:1:13"),
        ({"settings": {"gaol": 1}}, "unknown-setting", "`goal`"),
        ({"settings": {"goal": "0,5"}}, "wrong-kind", "goal=0,5"),
        ({"settings": {"goal": float("nan")}}, "wrong-kind", "a number"),
        ({"givens": {"a": True}}, "unknown-name", "`A`"),
        ({"givens": {"ctr": True}}, "needs-value", "higher"),
        ({"givens": {"ctr": "hihger"}}, "unknown-value", "`higher`"),
        ({"givens": {"good": True}}, "bad-given", "scenario"),
    ],
)
def test_a_bad_override_is_refused(refused, overrides, code, told):
    (problem,) = refused(CALL, **overrides)
    assert problem.code == code
    assert told in problem.describe()


@pytest.mark.parametrize(
    ("name", "value", "left"),
    [
        ("A", "False", (False,)),
        ("A", False, (False,)),
        ("not A", True, (False,)),
        ("ctr", "same", ("same",)),
        ("ctr", "not lower", ("higher", "same")),
    ],
)
def test_givens_from_the_command_line(read, name, value, left):
    (given,) = read("", givens={name: value}).givens.values()
    assert given.values == left


def test_unused_lines_are_harmless_without_testers(read):
    rules = read("set margin = 1%\ncolumn outcome = x")
    assert (rules.settings["margin"].value.value, list(rules.roles)) == (0.01, ["outcome"])
