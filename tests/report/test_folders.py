import pytest

from kbeval.report.folders import folder_hider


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
    assert folder_hider(files)(text) == shown
