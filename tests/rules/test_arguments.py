import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbeval.model.errors import KbevalError
from kbeval.model.expressions import Column, Constant
from kbeval.model.roles import Pattern
from kbeval.rules.arguments import parse_filter, parse_sources, split_columns


def prefix(expression):
    match expression:
        case Column(name):
            return name
        case Constant(value):
            return repr(value)
    return f"({expression.operator} {' '.join(map(prefix, expression.operands))})"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a = 1 or not b == 'x' and c <> -2.5", "(or (= a 1) (and (not (= b 'x')) (!= c -2.5)))"),
        ("a-1*b >= -c", "(>= (- a (* 1 b)) (negate c))"),
        ("day >= 2024-03-01", "(>= day '2024-03-01')"),
        ("t < 2024-03-01T10:30:00+01:00", "(< t '2024-03-01T10:30:00+01:00')"),
        ("ms*1000/60/60/24 > 1_000", "(> (/ (/ (/ (* ms 1000) 60) 60) 24) 1000)"),
        ("rate ≥ 5% and n < 1e3", "(and (>= rate 0.05) (< n 1000.0))"),
        ("id = 9007199254740993", "(= id 9007199254740993)"),
        ("a is missing or missing IS NOT MISSING", "(or (missing a) (not (missing missing)))"),
        ("`true` = TRUE", "(= true True)"),
        ("in not in [1, 'b']", "(not (or (= in 1) (= in 'b')))"),
        ('tag = "#1; drop"', "(= tag '#1; drop')"),
        (r'path = "C:\new\"s"', r"""(= path 'C:\\new"s')"""),
    ],
)
def test_filters(text, meaning):
    derived = parse_filter(text)
    assert (prefix(derived.expression), derived.text) == (meaning, text)


SUMS = st.recursive(
    st.integers(1, 9).map(str),
    lambda inner: st.one_of(
        st.builds("-{}".format, inner),
        st.builds("({})".format, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner),
    ),
    max_leaves=8,
)


def worth(expression):
    if isinstance(expression, Constant):
        return expression.value
    first, *rest = map(worth, expression.operands)
    return eval(f"({first}) {expression.operator} ({rest[0]})") if rest else -first


@given(SUMS)
def test_arithmetic_binds_as_in_python(text):
    assert worth(parse_filter(text).expression) == eval(text)


@pytest.mark.parametrize("text", ["", "a =", "1 < a < 3", "a > 1,000", "f(a)", "d > 01/02/24"])
def test_a_broken_filter_points_at_its_option(text):
    with pytest.raises(KbevalError, match="--> --where:1:"):
        parse_filter(text)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("p*,price", (Pattern("p*"), Column("price"))),
        ("user-id, Order #,or", (Column("user-id"), Column("Order #"), Column("or"))),
        ("Price (USD, net),Item *", (Column("Price (USD, net)"), Pattern("Item *"))),
        ("`a,b`,`c*`,007", (Column("a,b"), Column("c*"), Column("007"))),
        ("user's id,shop's id", (Column("user's id"), Column("shop's id"))),
        (["a,b", "c*"], (Column("a,b"), Column("c*"))),
    ],
)
def test_sources_need_no_backticks_outside_a_file(text, sources):
    assert parse_sources("product", text) == sources


def test_column_flags_are_split_outside_quotes_and_brackets():
    flags = ["a=x, b = y,product=p*,price", 'outcome=(label = "a,b=c)")', "`my role`=z"]
    assert split_columns(flags) == {
        "a": "x",
        "b": "y",
        "product": "p*,price",
        "outcome": '(label = "a,b=c)")',
        "my role": "z",
    }


@pytest.mark.parametrize("flags", [["clicked"], [""], ["a=x", "a=y"], ["=x"]])
def test_bad_column_flags(flags):
    with pytest.raises(KbevalError, match="--> -c:1:"):
        split_columns(flags)
