import pytest

from kbeval.model.errors import KbevalError
from kbeval.rules.loading import parse_rules
from kbeval.testers.base.catalogue import Catalogue

FIRST = """scenarios a, b
set target = 3%
condition first = level(of: clicks, per: shown, against: target, where: price > 1)
"""


def call(text, name="second"):
    return parse_rules(text, Catalogue()).conditions[name].call


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("level(like: first)", "level(of: clicks, per: shown, against: target, where: price > 1)"),
        (
            "level(against: 1, like: first, where: price > 2)",
            "level(of: clicks, per: shown, against: 1, where: price > 2)",
        ),
        (
            "trend(like: first, over: day)",
            "trend(of: clicks, per: shown, over: day, where: price > 1)",
        ),
    ],
)
def test_like_is_the_call_written_out(short, long):
    found, wanted = (call(f"{FIRST}condition second = {text}") for text in (short, long))
    assert (found.arguments, found.where.text) == (wanted.arguments, wanted.where.text)


def test_like_reaches_into_an_included_base():
    text = 'include "experiment"\ncondition second = difference(like: lift, of: refunds)'
    second, lift = call(text), call(text, "lift")
    assert [name for name, own in second.arguments.items() if own != lift.arguments[name]] == ["of"]


@pytest.mark.parametrize("model", ["frist", "second", "a", "[first, first]", "(1 + 1)"])
def test_like_needs_one_earlier_call(model):
    with pytest.raises(KbevalError) as raised:
        call(f"{FIRST}condition second = level(like: {model})")
    assert ["earlier line" in problem.message for problem in raised.value.problems] == [True]
