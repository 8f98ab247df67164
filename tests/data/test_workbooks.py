from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from kbeval.model.errors import KbevalError

ROWS = [("arm", "x"), ("a", 1), ("a", 2), ("b", 3)]


@pytest.fixture
def book(tmp_path):
    def write(edit=lambda page: None, **sheets):
        made = Workbook()
        made.remove(made.active)
        for name, rows in (sheets or {"only": ROWS}).items():
            page = made.create_sheet(name)
            for row in rows:
                page.append(row)
            edit(page)
        made.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def rewrite(path, *changes):
    """As other programs write their files."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            for old, new in changes:
                content = content.replace(old, new)
            archive.writestr(name, content)
    return path


def test_a_header_or_a_title_may_wrap(read, book):
    path = book(only=[("Weekly\nreport",), (), ("arm", "Revenue\n(USD)"), *ROWS[1:]])
    assert read(path, x="NUMBER `Revenue (USD)`").values == [1, 2, 3]


def test_merged_cells_fill_their_rows(read, book):
    def merge(page):
        page.merge_cells("A1:B1")
        page.merge_cells("A3:A4")

    log = read(book(merge, only=[("Report",), *ROWS]), arm="LABEL", x="NUMBER")
    assert log.rows == ROWS[1:]


@pytest.mark.parametrize("cell", ["XFD1", "XFD1048576"])
def test_a_far_formatted_cell_costs_nothing(read, book, cell):
    path = book(lambda page: setattr(page[cell], "font", Font(bold=True)))
    assert read(path, x="NUMBER").values == [1, 2, 3]


@pytest.mark.parametrize("result", [b"<v />", b"<v>0</v>"])
def test_formulas_without_results_are_refused_where_used(read, book, result):
    path = book(only=[("arm", "x", "y"), ("a", 1, "=B2*2"), ("b", 2, "=B3*2")])
    rewrite(path, (b"<v></v>", b"<v />"), (b"<v />", result))
    with pytest.raises(KbevalError, match=r"`y` .* formulas"):
        read(path, y="NUMBER")
    assert read(path, x="NUMBER").values == [1, 2]


def test_formulas_that_came_to_zero_are_read(read, book):
    path = book(only=[("arm", "x"), ("a", "=1-1"), ("b", "=2-2")])
    rewrite(path, (b"<v></v>", b"<v />"), (b"<v />", b"<v>0</v>"), (b' fullCalcOnLoad="1"', b""))
    assert read(path, x="NUMBER").values == [0, 0]


def test_a_total_needs_no_result(read, book):
    assert read(book(only=[*ROWS, ("Total", "=SUM(B2:B4)")]), x="NUMBER").values == [1, 2, 3]


def test_sheets_are_stacked_only_when_asked(read, book):
    path = book(one=ROWS[:2], notes=[("about", "text"), ("a", "b")], two=[("X", "arm"), (5, "c")])
    assert read(path, x="NUMBER").values == [1]
    assert read(path, reading={"sheet": "*"}, x="NUMBER").values == [1, 5]
    assert read(path, 'source_sheet = "two"', x="NUMBER").values == [5]
    log = read(path, x="NUMBER", source_sheet="LABEL")
    assert log.rows == [(1, "one"), (5, "two")]
    assert "`notes`" in log.intake.notes[0]


def test_a_column_of_that_name_stacks_no_sheets(read, book):
    rows = [("source_sheet", "x"), ("mine", 1)]
    assert read(book(one=rows, two=rows), source_sheet="LABEL").values == ["mine"]


def test_rows_of_different_arms_are_no_duplicates(read, book):
    one, two = ([("id", "y"), *((i, i % n == 0) for i in range(200))] for n in (5, 4))
    log = read(book(one=one, two=two), arm="LABEL source_sheet", y="FLAG")
    assert log.intake.rows_used == 400


@pytest.mark.parametrize("cover", [[], [("Exported today",)]])
def test_a_table_behind_a_cover_sheet_is_pointed_to(read, book, cover):
    with pytest.raises(KbevalError, match="--sheet"):
        read(book(cover=cover, data=ROWS), x="NUMBER")
