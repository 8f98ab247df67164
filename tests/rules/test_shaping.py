import pytest

from kbeval.model.errors import KbevalError
from kbeval.model.expressions import Column, Match
from kbeval.model.quoting import spell
from kbeval.rules.arguments import parse_sources
from kbeval.rules.loading import load_rules, parse_rules


def test_the_new_words_are_still_names():
    rules = parse_rules("""scenarios rows,
            unnest
        condition by, index, any
        column rows = count, sum, (by > min)
        if rows then by and index
        if unnest then not any""")
    assert rules.scenarios == ("rows", "unnest")
    assert rules.roles["rows"].sources[:2] == (Column("count"), Column("sum"))
    assert (rules.rows, rules.unnest) == (None, None)


def test_an_including_file_wins_and_one_file_has_one_line(tmp_path):
    (tmp_path / "base.kb").write_text("scenarios a, b\nrows where n > 1\nunnest hits")
    (tmp_path / "own.kb").write_text('include "base"\nrows where n > 2')
    rules = load_rules(tmp_path / "own.kb", {})
    assert (rules.rows.text, rules.unnest.lists) == ("n > 2", (Column("hits"),))
    with pytest.raises(KbevalError, match="duplicate"):
        parse_rules("scenarios a, b\nunnest x\nunnest y")


def test_a_total_on_the_command_line():
    (found,) = parse_sources("outcome", "sum(of: paid, from: o, on: [a, b = c], within: 1.5 Days)")
    total = found.expression
    assert (total.of, total.table, total.within) == (Column("paid"), Column("o"), 129_600)
    assert total.keys == (Match(Column("a")), Match(Column("b"), Column("c")))
    assert parse_sources("outcome", "sum(USD)") == (Column("sum(USD)"),)


@pytest.mark.parametrize("name", ["a.b", "a.1", "index(a.b)", "a.", "a..b", "index(1)", "a.$b"])
def test_a_name_is_read_back_as_it_was_spelt(name):
    rules = parse_rules(f"scenarios a, b\ncolumn x = {spell(name)}")
    assert rules.roles["x"].sources == (Column(name),)
