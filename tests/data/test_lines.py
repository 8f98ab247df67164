import csv
import gzip
import io

import pytest

from kbeval.data.sources import lines
from kbeval.model.errors import KbevalError

STRAYS = [{5: '"red shoes', 250: 'tv 55"'}, {5: '"red shoes', 6: 'tv 55"'}, {5: '"red" shoes'}]


def searches(queries, delimiter):
    rows = (f"{i},{queries.get(i, 'hat')},1\n".replace(",", delimiter) for i in range(300))
    return delimiter.join(["n", "query", "clicked\n"]) + "".join(rows)


@pytest.mark.parametrize("queries", STRAYS)
@pytest.mark.parametrize("block", [1, 250_000])
def test_stray_quotes_between_tabs_are_text(read, save, queries, block, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", block)
    log = read(save(searches(queries, "\t")), n="NUMBER", query="LABEL")
    assert log.rows == [(i, queries.get(i, "hat")) for i in range(300)]


@pytest.mark.parametrize("queries", STRAYS)
def test_stray_quotes_between_commas_need_an_option(read, save, queries):
    path = save(searches(queries, ","))
    with pytest.raises(KbevalError, match=r"(?s)line 7 .*--no-quotes"):
        read(path, n="NUMBER")
    assert len(read(path, reading={"quotes": False}, n="NUMBER").rows) == 300


@pytest.mark.parametrize("delimiter", ",;\t")
def test_values_may_span_lines(read, save, delimiter):
    texts = ["good, but\nslow, too", "a\n\nb", 'the "best"', "a\tb", "x\ny", "list:\n1\n2\n", "5,"]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([("n", "review\n(text)", "stars"), *((i, t, 5) for i, t in enumerate(texts))])
    assert read(save(text.getvalue()), n="NUMBER").values == list(range(len(texts)))


def test_an_option_says_that_a_value_spans_lines(read, save):
    path = save('n,text\n1,"good\n2,fine"\n3,bad\n')
    assert read(path, reading={"quotes": True}, n="NUMBER").values == [1, 3]


@pytest.mark.parametrize("megabytes", [3, 40])
def test_a_long_line_is_named(read, save, megabytes):
    rows = "1,a\n" * 1_000
    with pytest.raises(KbevalError, match=r"line 1002 .* longer than 2 MB"):
        read(save(f"x,y\n{rows}2,{'z' * megabytes * 10**6}\n{rows}"), x="NUMBER")


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_line_ends_may_change_anywhere(read, save, end, pack):
    rows = f"1,{'a' * 1_000}\n" * 1_000
    path = save(pack(f"x,y\n{rows}2,b{end}{rows}".encode()))
    assert len(read(path, x="NUMBER").values) == 2_001


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ('x,price\n"3,922",19.99\n', 3922),
        ("x;price\n3,922;19,99\n", 3.922),
        ("x;price\n3.922;0,125\n", 3922),
        ("x\tprice\n3,922\t$1,019.999\n", 3922),
    ],
)
def test_another_column_settles_the_decimal_mark(read, save, text, amount):
    assert read(save(text), x="NUMBER").values == [amount]


@pytest.mark.parametrize(
    "text", ['x,items\n"3,922","12,45"\n', "x;day\n3,922;1.08.2019\n", "x;a;b\n3,922;1.5;1,5\n"]
)
def test_a_list_or_a_date_does_not_settle_it(read, save, text):
    with pytest.raises(KbevalError, match="--decimal"):
        read(save(text), x="NUMBER")


def test_a_wide_file_is_read_or_refused_at_once(read, save):
    def wide(width):
        rows = [[f"x{i}" for i in range(width)], *[["1"] * width, [""] * width] * 3]
        return save("\n".join(map(",".join, rows)))

    assert read(wide(16_384), reading={"memory": 1}, x0="NUMBER").values == [1, 1, 1]
    with pytest.raises(KbevalError, match="100,000 columns"):
        read(wide(100_000), x0="NUMBER")


def test_a_zero_byte_in_a_value_is_not_utf16(read, save):
    assert read(save("x,y\n1,a\0b\n2,c\n"), x="NUMBER").values == [1, 2]
    with pytest.raises(KbevalError, match="--encoding"):
        read(save("x,y\n1,a\n".encode("utf-16-le")), x="NUMBER")


def test_a_file_whose_first_row_never_ends_is_not_skipped(read, save):
    with pytest.raises(KbevalError, match=r"first row of .*b\.csv"):
        read([save("x\n1\n"), save('"x\n' + "1\n" * 100_000, "b.csv")], x="NUMBER")
