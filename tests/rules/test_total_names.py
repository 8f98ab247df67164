import pytest

from kbeval.rules.arguments import parse_sources


@pytest.mark.parametrize(
    ("total", "name"),
    [
        ('any(from: events, on: list, where: action = "click")', "click"),
        ('count(on: list, where: action = "click")', "click count"),
        ("count(from: orders, on: unit)", "orders"),
        ("any(from: orders, on: unit)", "any orders"),
        ("sum(amount, from: orders, on: unit)", "amount of orders"),
        ("max(amount, from: orders, on: unit)", "max amount of orders"),
        ("count(from: orders, on: unit, where: amount > 5)", None),
    ],
)
def test_a_total_is_named_in_a_few_words_where_they_lose_nothing(total, name):
    (source,) = parse_sources("outcome", total)
    assert source.expression.name == (name or total)
