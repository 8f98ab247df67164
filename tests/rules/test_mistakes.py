from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbeval.model.errors import KbevalError
from kbeval.rules import limits
from kbeval.rules.mistakes import FORMS, MISTAKES

SNIPPETS = [(code, example) for code, mistake in MISTAKES.items() for example in mistake.examples]


@pytest.mark.parametrize(("code", "snippet"), SNIPPETS, ids=lambda text: text[:40])
def test_each_snippet_gets_its_own_message_and_no_other(refused, code, snippet):
    (problem,) = refused(snippet)
    assert problem.code == code
    assert problem.span.source == snippet.splitlines()[problem.span.line - 4]


def test_the_manual_lists_every_mistake():
    manual = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")
    assert [code for code in MISTAKES if f"| `{code}` |" not in manual] == []


def test_the_forms_that_hints_show_are_right(read):
    assert (
        len(read("\n".join([*FORMS.values(), "condition A, B"]).replace("inc", "#"), "").rules) == 2
    )


def test_an_error_says_where_what_and_what_to_do(refused):
    (problem,) = refused("if good then ctr is hihger")
    assert problem.describe().splitlines() == [
        "error[unknown-value]: `ctr` has no value `hihger`",
        " --> shop.kb:4:21",
        "  |",
        "4 | if good then ctr is hihger",
        "  |                     ^^^^^^ did you mean `higher`? Its values are higher, same, lower.",
    ]


def test_one_run_reports_syntax_and_name_errors_in_order(refused):
    problems = refused("if goood then X\nalways (A or\nif bad then A && B\ngiven ctr is up")
    assert [(problem.span.line, problem.code) for problem in problems] == [
        (4, "unknown-name"),
        (4, "unknown-name"),
        (5, "unclosed-bracket"),
        (6, "symbol-for-word"),
        (7, "unknown-value"),
    ]
    assert "`good`" in problems[0].hint


@pytest.mark.parametrize(
    "broken", ["conditon C", "condition C: 1.5 | 2", "condition C = nothing()", "condition `C` ?"]
)
def test_a_broken_declaration_does_not_make_its_uses_errors(refused, broken):
    assert len(refused(f"{broken}\nif good then C\nif bad then C is 2\ngiven C")) == 1


def test_a_misspelt_argument_is_one_error(refused):
    text = "condition C = level(of: x, aginst: goal)\nset goal = 1"
    assert [problem.code for problem in refused(text)] == ["unknown-argument"]


def test_a_span_on_a_continued_row_points_into_that_row(refused):
    (problem,) = refused("always (A  # first\n\n\t or ctr is hihger)")
    span = problem.span
    assert (span.line, span.source[span.column - 1 :][: span.width]) == (6, "hihger")


def test_a_value_used_as_a_condition_is_told_its_owner(refused):
    assert "`ctr is same`" in refused("if good then ctr is higher or same")[0].hint


def test_the_nearest_name_is_found_among_thousands(refused):
    declared = "condition " + ", ".join(f"signal_{n}_rose" for n in range(3000))
    assert "`signal_2718_rose`" in refused(f"{declared}\nalways signal_2718_rsoe")[0].hint


@pytest.mark.parametrize("line", ["?", "always C{}", "condition C{} = level()", "given ctr is v{}"])
def test_errors_stop_at_the_limit(refused, line):
    problems = refused("\n".join(line.format(n) for n in range(500)))
    assert len(problems) == limits.MOST_PROBLEMS + 1
    assert problems[-1].code == "too-many-errors"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "no-scenarios"),
        ("# nothing yet\n", "no-scenarios"),
        ("scenarios good", "one-scenario"),
        ("scenarios a, b\nalways " + "(" * 10_000 + "a" + ")" * 10_000, "too-deep"),
        ("scenarios a, b\nalways " + "not " * 10_000 + "a", "too-deep"),
        ("scenarios a, b\ncolumn user = (x" + " + x" * 10_000 + ")", "too-deep"),
        ("scenarios a, b\ncolumn user = (x" + " or x" * 10_000 + ")", "too-many-terms"),
    ],
    ids=lambda text: text[:40],
)
def test_whole_files_that_are_refused(refused, text, code):
    assert [problem.code for problem in refused(text, "")] == [code]


WORDS = [
    *FORMS,
    *[
        "then",
        "not",
        "and",
        "or",
        "is",
        "in",
        "cost",
        "where",
        "missing",
        "true",
        "level",
        "of",
        "A",
        "good",
        "ctr",
        "same",
    ],
]
SIGNS = [*"()[],:|=<*-\n#`\"'\\“%", "1", "1e999", "2024-03-01", "p*", '"x"', "\0", "é"]


@settings(max_examples=300)
@given(
    st.sampled_from([*FORMS.values(), "condition C = level(of: (a > 1), against: 2)"]), st.data()
)
def test_any_damage_gives_a_rule_base_or_a_message(read, statement, data):
    parts = statement.replace("(", " ( ").split()
    at = data.draw(st.integers(0, len(parts)))
    parts[at : at + data.draw(st.integers(0, 2))] = data.draw(
        st.lists(st.sampled_from(WORDS + SIGNS), max_size=3)
    )
    try:
        outcome = read(" ".join(parts)).name
    except KbevalError as error:
        outcome = str(error)
    lacks_tester = "no tester `rank_gradient`" in outcome  # which `read` does not offer
    assert outcome == "shop" or " --> shop.kb:" in outcome or lacks_tester
