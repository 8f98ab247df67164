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
