"""A name that a shipped rule base gains stays the user's."""

import pytest

from kbeval.model.errors import KbevalError
from kbeval.model.formulas import leaves
from kbeval.rules import files
from kbeval.rules.loading import Overrides, parse_rules
from kbeval.testers.base.catalogue import Catalogue

BASE = """
scenarios good, bad
condition fresh, tidy
condition gain = level(of: x)
if good and fresh then gain is positive
if not tidy then not fresh
given tidy
effect gain
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    bases = {name: tmp_path / f"{name}.kb" for name in ("shop", "depot")}
    for path in bases.values():
        path.write_text(BASE)
    monkeypatch.setattr(files, "shipped", lambda: bases)
    return lambda text, **given: parse_rules(text, Catalogue(), Overrides(givens=given))


def named(rule):
    return {getattr(leaf, "condition", None) for leaf in leaves(rule.formula)} - {None}


def test_the_users_condition_keeps_its_name_values_rules_and_assumption(load):
    rules = load('include "shop"\ncondition fresh: a | b\nif bad then fresh is a', fresh="b")
    assert rules.conditions["fresh"].values == ("a", "b")
    assert list(map(named, rules.rules)) == [
        {"shop.fresh", "gain"},
        {"tidy", "shop.fresh"},
        {"fresh"},
    ]
    assert set(rules.givens) == {"tidy", "fresh"}
    assert rules.qualified == {"fresh": "shop.fresh"}


def test_shipped_assumptions_and_the_headline_follow_the_shipped_condition(load):
    rules = load('include "shop"\ncondition tidy, gain, fresh\ngiven `shop.fresh`')
    assert (set(rules.givens), rules.effect) == ({"shop.tidy", "shop.fresh"}, ("shop.gain",))
    assert "shop.fresh" in load('include "shop"\ncondition fresh', **{"shop.fresh": True}).givens


def test_two_shipped_bases_may_gain_one_name(load):
    assert {"shop.gain", "depot.gain"} <= set(load('include "shop"\ninclude "depot"').conditions)


def test_other_clashes_are_still_duplicates(tmp_path):
    (tmp_path / "own.kb").write_text(BASE)
    for base, name in ((tmp_path / "own.kb", "fresh"), ("experiment", "randomised")):
        with pytest.raises(KbevalError, match="duplicate"):
            parse_rules(f'include "{base}"\ncondition {name}', Catalogue())


def arguments(text, condition, **settings):
    rules = parse_rules(text, Catalogue(), Overrides(settings=settings))
    return rules.conditions[condition].call.arguments


@pytest.mark.parametrize(
    ("base", "condition", "name"),
    [
        ("experiment", "lift", "running_totals"),
        ("experiment", "lift", "absent_units"),
        ("incrementality", "lift", "ignored_arms"),
        ("ranking", "appeal_order", "known_before"),
    ],
)
def test_a_setting_that_the_users_own_condition_reads_is_kept_apart(base, condition, name):
    text = f'include "{base}"\nset {name} = 7\ncondition mine = level(of: x, against: {name})'
    assert arguments(text, condition)[name] is None
    assert arguments(text, "mine")["against"].value == 7
    word = "zero" if name == "absent_units" else "yes"
    assert arguments(text, condition, **{f"{base}.{name}": word})[name] == word


def test_a_bare_word_stays_a_word_and_a_role_stays_the_users():
    text = """include "experiment"
column strata = layer
condition mine = difference(of: strata, between: arm, control: absent_units)"""
    assert arguments(text, "mine")["control"] == "absent_units"
    assert [role.sources for role in arguments(text, "lift")["strata"]] == [()]


def test_a_copy_of_the_shipped_call_or_a_column_of_that_name_shares_the_setting():
    text = """include "experiment"
set unit_outcome = repeated
condition mine = difference(of: unit_outcome, between: arm, unit_outcome: unit_outcome)"""
    assert {arguments(text, name)["unit_outcome"] for name in ("mine", "lift")} == {"repeated"}
