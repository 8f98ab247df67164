import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbeval.model.expressions import Column
from kbeval.model.formulas import BOOLEAN, And, Not, Or, Scenario, Statement
from kbeval.model.quoting import quote, spell
from kbeval.rules.loading import load_rules, parse_rules
from kbeval.rules.mistakes import FORMS
from kbeval.rules.shipped import shipped
from kbeval.testers.base.catalogue import Catalogue

SHOP = """\
scenarios good "Appealing items come first", bad
condition A, B cost 2.5 "Did it rise?"  # why
condition legs: 0 | 2 | many
if good then A and (B or  # either will do
    legs is 2)
always not A or legs is not many
given legs is not 0
caveat "No #1 bias"
"""


def content(rules):
    return (
        rules.scenarios,
        rules.meanings,
        [(c.name, c.values, c.cost, c.description) for c in rules.conditions.values()],
        [rule.formula for rule in rules.rules],
        {name: given.values for name, given in rules.givens.items()},
        rules.caveats,
    )


def test_every_part_reaches_the_rule_base():
    rules = parse_rules(SHOP)
    a, b = Statement("A", True), Statement("B", True)
    assert content(rules) == (
        ("good", "bad"),
        {"good": "Appealing items come first"},
        [
            ("A", BOOLEAN, 2.5, "Did it rise?"),
            ("B", BOOLEAN, 2.5, "Did it rise?"),
            ("legs", ("0", "2", "many"), 1, ""),
        ],
        [
            Or((Not(Scenario("good")), And((a, Or((b, Statement("legs", "2"))))))),
            Or((Statement("A", False), Not(Statement("legs", "many")))),
        ],
        {"legs": ("2", "many")},
        ("No #1 bias",),
    )
    assert rules.rules[0].text == "if good then A and (B or legs is 2)"
    assert [rule.span.line for rule in rules.rules] == [4, 6]


SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("\n", " \t\n\t").replace(" is ", "\tis\t"),
    "no-break spaces": lambda text: text.replace(" is ", "\xa0is\xa0"),
    "capitals": lambda text: re.sub(
        r"\b(if|then|is|not|cost|given)\b", lambda m: m[0].upper(), text
    ),
    "single quotes": lambda text: text.replace('"', "'"),
    "curled quotes": lambda text: re.sub('"(.*?)"', r"“\1”", text),
    "no last newline": str.rstrip,
    "trailing commas": lambda text: text.replace(", ", ",\n  "),
    "rules first": lambda text: "{2}{0}{1}".format(*re.split(r"(?m)(?=^if|^condition A)", text)),
    "cost last": lambda text: text.replace('cost 2.5 "Did it rise?"', '"Did it rise?" cost 2.5'),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_means_the_same(tmp_path, how):
    (tmp_path / "shop.kb").write_bytes(SAVED[how](SHOP).encode())
    assert content(load_rules(tmp_path / "shop.kb", {})) == content(parse_rules(SHOP))


UNRESERVED = [*FORMS.keys() - {"if"}, "cost", "where", "optional", "missing", "in", "true"]


@pytest.mark.parametrize("word", [*sorted(UNRESERVED), "list", "order", "iffy", "größe", "कीमत"])
def test_any_unreserved_word_can_name_anything(read, word):
    rules = read(
        f"condition {word} cost 3\ncondition v: {word} | x cost 2\nrole {word} optional\n"
        f"set {word} = {word}\ncolumn {word} = {word}, x\ngiven {word}\n"
        f"if {word} then (A or\n{word} or v is {word})"
    )
    assert rules.conditions[word].cost == 3
    assert rules.rules[0].conclusion.operands[1:] == (Statement(word, True), Statement("v", word))
    assert rules.roles[word].sources == (Column(word), Column("x"))
    assert rules.settings[word].value == word


@given(st.text(max_size=12))
def test_any_name_or_text_can_be_written_and_read_back(read, text):
    rules = read(f"column user = {spell(text)}  # note\ncondition C {quote(text)}")
    assert rules.roles["user"].sources == (Column(text),)
    assert rules.conditions["C"].description == text


def holds(formula, world):
    match formula:
        case Statement(condition, value):
            return world[condition] == value
        case Scenario(name):
            return world[name]
        case Not(operand):
            return not holds(operand, world)
    return (all if isinstance(formula, And) else any)(holds(f, world) for f in formula.operands)


FORMULAS = st.recursive(
    st.sampled_from(["A", "B", "good", "ctr is higher", "ctr is not same", "A is false"]),
    lambda inner: st.one_of(
        st.builds("not {}".format, inner),
        st.builds("({})".format, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner),
    ),
    max_leaves=8,
)


@given(FORMULAS)
def test_formulas_mean_what_python_makes_of_them(read, text):
    formula = read(f"always {text}").rules[0].formula
    python = text.replace("is not", "!=").replace("is", "==")
    words = {"higher": "higher", "same": "same", "false": False}
    for a, b, good, ctr in product(BOOLEAN, BOOLEAN, BOOLEAN, ["higher", "same", "lower"]):
        world = {"A": a, "B": b, "good": good, "ctr": ctr}
        assert holds(formula, world) == eval(python, words | world)


def test_a_long_chain_stays_flat(read):
    (rule,) = read("always A" + " and B" * 100_000).rules
    assert len(rule.conclusion.operands) == 100_001


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("given not A", {"A": (False,)}),
        ("given A is false, B", {"A": (False,), "B": (True,)}),
        ("given A and ctr is same", {"A": (True,), "ctr": ("same",)}),
        ("given ctr is lower or ctr is higher", {"ctr": ("higher", "lower")}),
        ("given ctr is not lower\ngiven ctr is not higher", {"ctr": ("same",)}),
    ],
)
def test_givens(read, text, left):
    assert {name: given.values for name, given in read(text).givens.items()} == left


def test_values_true_and_false_are_a_plain_condition(read):
    assert read("condition C: false | true\nalways C").conditions["C"].values == BOOLEAN


def test_a_long_caveat_goes_over_rows(read):
    assert read('caveat ("One, "\n  "two.")').caveats == ("One, two.",)


def test_every_shipped_rule_base_loads_under_its_own_name():
    loaded = {name: load_rules(name, Catalogue()) for name in shipped()}
    assert loaded
    for name, rules in loaded.items():
        assert rules.name == name
        assert rules.rules[-1].span.file == f"{name}.kb"


def test_a_users_file_on_top_of_a_shipped_one():
    rules = parse_rules(
        'include "ranking"\ncolumn list    = srch_id\ncolumn outcome = (label = "booked")\n'
        "column product = prop_*, price_usd, `Promo Flag`",
        Catalogue(),
    )
    assert rules.roles["outcome"].sources[0].text == '(label = "booked")'
    assert rules.roles["product"].sources[2] == Column("Promo Flag")


@pytest.mark.parametrize("name", ["\u0131f", "\u0130s", "iffy", "notes", "order", "island"])
def test_a_name_that_resembles_a_reserved_word_is_a_name(read, name):
    assert name in read(f"condition {name}\nif good then {name}").conditions


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_are_joined_in_brackets_and_after_a_comma(read, end):
    rows = [
        "condition C,  # (",
        "",
        "  set",
        'caveat ("No # or ("',
        '  "bias',
        '  here")',
        "given C",
    ]
    rules = read(end.join(rows))
    assert list(rules.conditions)[-2:] == ["C", "set"]
    assert rules.caveats == ("No # or ( bias here",)
    assert list(rules.givens) == ["C"]
