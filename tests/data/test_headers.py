import pytest

from kbeval.model.errors import KbevalError

BARE = {
    "numbers": "7,1.5\n8,2\n9,3\n",
    "words and numbers": "7,control,1\n8,treatment,0\n9,control,0\n",
    "gaps in the first row": "7,,NULL\n8,a,1\n9,b,2\n",
    "lists in tabs": "7\tU1\ta,b,c,d,e\n8\tU2\tc,d,e,f,g\n9\tU3\te,f,g,h,i\n",
    "decimal commas": "7;1,5;2,5\n8;2,5;3,5\n9;3,5;4,5\n",
    "lists with bars": "7,a|b|c\n8,d|e|f\n9,g|h|i\n",
    "a byte-order mark and a blank line": "\ufeff\n7,a\n8,b\n9,c\n",
    "one column": "7\n8\n9\n",
}


@pytest.mark.parametrize("form", BARE)
def test_a_file_without_a_header_keeps_its_first_row(read, save, form):
    log = read(save(BARE[form]), column_1="NUMBER")
    assert log.values == [7, 8, 9]
    assert "no header row" in log.intake.notes[0]


def test_patterns_match_the_columns_of_a_file_without_a_header(read, save):
    log = read(save("U1,2024-03-01\nU22,2024-03-02\n"), all="ATTRIBUTES *")
    assert (log.values, log.types) == (["U1", "U22"], ["text", "time"])


@pytest.mark.parametrize(
    "text",
    ["x,2023,2024\na,1,2\nb,3,4\n", "x,id,1\na,u1,2\nb,u2,4\n", "x,click\na,click\nb,view\n"],
)
def test_names_may_look_like_values(read, save, text):
    assert read(save(text), x="LABEL").values == ["a", "b"]


def test_an_option_settles_the_header(read, save):
    words, numbers = save("a,b\nc,d\n"), save("0,1\n5,6\n", "numbers.csv")
    assert read(words, reading={"header": False}, column_1="LABEL").values == ["a", "c"]
    assert read(numbers, reading={"header": True}, x="NUMBER `1`").values == [6]


def test_files_with_and_without_a_header_do_not_stack(read, save):
    with pytest.raises(KbevalError, match=r"b\.csv has no header row, but .*a\.csv"):
        read([save("x,y\n1,2\n", "a.csv"), save("3,4\n", "b.csv")], x="NUMBER")


def test_init_passes_the_option_on(cli, save):
    assert "--no-header" in cli("init", str(save("a,b\nc,d\n")), "--no-header").stderr
