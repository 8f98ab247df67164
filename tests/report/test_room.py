import pytest

from kbeval.report.room import Room


@pytest.mark.parametrize(
    ("files", "text", "shown"),
    [
        (["/home/ana/log.csv"], "cut off in `/home/ana/log.csv`", "cut off in `log.csv`"),
        (["/tmp/log.csv"], "/tmp/log.csv:3", "log.csv:3"),
        (["C:\\Users\\Ana B\\log.csv"], "C:\\Users\\Ana B\\log.csv", "log.csv"),
        (["~/work/log.csv"], "~/work/log.csv", "log.csv"),
        (["/srv/x/d=1/0.csv", "/srv/x/d=2/0.csv"], "/srv/x/d=2/0.csv", "d=2/0.csv"),
        (["/home/ana/logs/d=1/a.csv"], "the folder /home/ana/logs", "the folder logs"),
        (["/home/ana/logs/a.csv"], "page /home/offers, X O / O", "page /home/offers, X O / O"),
        (["logs/a.csv", "a pandas frame"], "logs/a.csv", "logs/a.csv"),
    ],
)
def test_folders_are_hidden(files, text, shown):
    assert Room.hiding(files).text(text) == shown


def test_long_names_keep_both_ends():
    shown = Room().text("campaign_" + "x" * 9_000 + "_17", 40)
    assert (len(shown), shown[:9], shown[-3:], shown.count("…")) == (40, "campaign_", "_17", 1)


def test_an_excerpt_takes_the_most_wanted_in_their_own_order():
    excerpt = Room().halved().some([5, 3, 9, 1, 7], 4, lambda number: number)
    assert (excerpt.shown, excerpt.rest) == ([3, 1], 3)
