import pytest

from kbeval.data.options import Reading
from kbeval.data.sources.file_table import TOTAL
from kbeval.model.errors import KbevalError


@pytest.mark.parametrize("last", ["Total,3\n", '"Grand Total", 3\r\n,\n', "TOTAL:,3"])
def test_a_total_is_left_out_and_counted(read, save, last):
    log = read(save("id,x\na,1\nb,2\n" + last), x="NUMBER")
    assert log.values == [1, 2]
    assert log.intake.left_out == {TOTAL: 1}


def test_each_file_loses_only_its_own_total(read, save):
    files = [save("id,x\na,1\nTotal,1\n", "a.csv"), save("id,x\nTotal,1\nb,2\n", "b.csv")]
    assert read(files, x="NUMBER").values == [1, 1, 2]


@pytest.mark.parametrize(
    "rows", ["total,,1\ntotal,,2\n", "a,uk,1\ntotal,uk,2\n", "1,a,1\n2,total,2\n"]
)
def test_the_word_can_be_a_value(read, save, rows):
    assert read(save("id,kind,x\n" + rows), x="NUMBER").values == [1, 2]


@pytest.mark.parametrize("options", [{"memory": float("nan")}, {"memory": -1}, {"decimal": "x"}])
def test_impossible_options_are_refused(options):
    with pytest.raises(KbevalError):
        Reading(**options)
