import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import kbeval
from kbeval.drafting.result import Draft
from kbeval.model.errors import KbevalError
from kbeval.report.html import check_report_path, fragment, write_report
from tests.report.results import Page, example, intake

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def refusal(path):
    with pytest.raises(KbevalError) as early:
        check_report_path(path)
    with pytest.raises(KbevalError) as late:
        write_report(example("comparison"), path)
    assert early.value.problems == late.value.problems
    return early.value.problems[0].code


@pytest.mark.parametrize(
    ("name", "code"),
    [("log.csv", "bad-report-name"), ("shop.kb", "bad-report-name"), ("index.html", "file-exists")],
)
def test_a_file_of_the_user_is_never_replaced(tmp_path, name, code):
    (tmp_path / name).write_text("<!doctype html><p>mine, about kbeval")
    assert refusal(tmp_path / name) == code
    assert [file.read_text() for file in tmp_path.iterdir()] == [
        "<!doctype html><p>mine, about kbeval"
    ]


def test_other_paths_that_cannot_take_a_report(tmp_path):
    (tmp_path / "folder.html").mkdir()
    assert refusal(tmp_path / "folder.html") == "file-exists"
    assert refusal(tmp_path / "absent" / "report.html") == "missing-folder"
    assert refusal(tmp_path / ("n" * 300 + ".html")) == "cannot-write"


@posix
def test_a_link_is_followed_only_to_an_earlier_report(tmp_path):
    log, dated, latest = tmp_path / "log.csv", tmp_path / "monday.html", tmp_path / "latest.html"
    log.write_text("a,b")
    (tmp_path / "log.html").symlink_to(log)
    assert refusal(tmp_path / "log.html") == "file-exists"
    write_report(example("uncorrected"), dated)
    latest.symlink_to(dated)
    write_report(example("comparison"), latest)
    assert latest.is_symlink()
    assert "ICF-U2I" in dated.read_text("utf-8")


@posix
def test_a_new_report_has_ordinary_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    report, ordinary = tmp_path / "REPORT.HTM", tmp_path / "ordinary"
    ordinary.touch()
    write_report(example("uncorrected"), report)
    assert report.stat().st_mode == ordinary.stat().st_mode
    report.chmod(0o600)
    write_report(example("comparison"), report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    assert "ICF-U2I" in report.read_text("utf-8")


def test_a_full_disk_leaves_the_earlier_report(tmp_path, monkeypatch):
    report = tmp_path / "report.html"
    write_report(example("uncorrected"), report)
    earlier = report.read_bytes()

    def fill(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(KbevalError, match="No space left"):
        write_report(example("comparison"), report)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]


def test_the_command_checks_the_path_before_it_reads_the_log(cli, tmp_path):
    ran = cli("judge", "ranking", tmp_path / "absent.csv", "--report", tmp_path / "report.txt")
    assert ran.exit_code == 2
    assert "bad-report-name" in ran.stderr


def test_the_command_writes_the_same_bytes_anywhere_and_names_no_folder(tmp_path):
    rows = [f"{n},{'ab'[n % 2]},{n % 7 + 3 * (n % 2)},{n % 3}" for n in range(600)]
    reports = []
    for number, (zone, order) in enumerate([("UTC", rows), ("Asia/Tokyo", rows[::-1])]):
        folder = tmp_path / f"private{number}"
        folder.mkdir()
        # The cut-off last line earns a note that names the file.
        (folder / "log.csv").write_text("\n".join(["unit,arm,outcome,shop", *order, "600,a"]))
        (folder / "shop.kb").write_text('include "experiment"\ngiven randomised\nset control = a')
        words = ["judge", folder / "shop.kb", folder / "log.csv", "--report", folder / "r.html"]
        subprocess.run(
            [sys.executable, "-m", "kbeval", *words, "--by", "shop", "--detail"],
            env={**os.environ, "TZ": zone, "PYTHONHASHSEED": str(number)},
            check=True,
            capture_output=True,
        )
        reports.append((folder / "r.html").read_text("utf-8"))
    assert reports[0] == reports[1]
    assert tmp_path.name not in reports[0]
    assert "shop.kb:2" in reports[0]
    assert "from log.csv" in reports[0]


def test_a_notebook_gets_a_fragment_that_it_will_not_typeset():
    page = Page(example("decided")._repr_html_())
    assert [tag for tag, _ in page.tags[:2]] == ["style", "div"]
    assert "mathjax_ignore" in page.tags[1][1]["class"]
    assert "Decided: good." in page.text


def test_a_draft_can_be_copied_whole_from_a_notebook():
    line = "column product = " + ", ".join(f"`<b>{n}`" for n in range(500))
    draft = Draft(
        text=line, rule_base="ranking", guesses=(), left_out={}, questions=(), intake=intake("a")
    )
    assert Page(fragment(draft)).text == line


@pytest.mark.parametrize("command", ["solve", "check"])
def test_any_other_result_shows_all_of_its_text(tmp_path, command):
    rules = tmp_path / "rules.kb"
    rules.write_text("scenarios a, b\ncondition `<i>`, idle\nif a then `<i>`\nif b then not `<i>`")
    result = getattr(kbeval, command)(rules)
    assert Page(fragment(result)).text == " ".join(repr(result).split())
