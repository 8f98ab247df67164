import json
import shlex

import pytest


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{n // 4},{n % 4},{n % 7},{int(n % 5 == 0)}" for n in range(200)]
    (tmp_path / "my log.csv").write_text("\n".join(["query_id,rank,item_id,click", *rows, ""]))
    (tmp_path / "items.csv").write_text(
        "item_id,price\n" + "".join(f"{n},{n}.5\n" for n in range(7))
    )
    return "my log.csv"


def test_the_draft_alone_goes_to_stdout(cli, log, tmp_path):
    printed = cli("init", log)
    assert cli("init", log, "-o", "shop.kb").stdout == ""
    assert printed.stdout == (tmp_path / "shop.kb").read_text()
    assert json.loads(cli("init", log, "--format", "json").stdout)["text"] == printed.stdout


def test_the_suggested_command_runs(cli, log):
    done = cli("init", log, "--join", "items.csv:item_id", "--where", "rank < 3", "-o", "shop.kb")
    judged = cli(*shlex.split(done.stderr.split("run: kbeval")[1]))
    assert judged.exit_code == 0
    assert "price" in judged.stdout


@pytest.mark.parametrize("target", ["items.csv", "dangling", "no/folder.kb", "."])
def test_nothing_is_overwritten(cli, log, tmp_path, target):
    (tmp_path / "dangling").symlink_to("elsewhere")
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    assert cli("init", log, "-o", target).exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


def test_a_bad_log_leaves_no_file(cli, log, tmp_path):
    assert cli("init", "absent.csv", "-o", "shop.kb").exit_code == 2
    assert not (tmp_path / "shop.kb").exists()


def test_a_raw_export_is_judged_in_two_commands(cli, shared_data, tmp_path):
    export = shared_data / "expedia" / "raw_head.csv"
    cli("init", export, "-o", tmp_path / "shop.kb")
    verdict = json.loads(cli("judge", tmp_path / "shop.kb", export, "--format", "json").stdout)
    assert "good" in verdict["possible"]
    assert verdict["conditions"]["appeal_order"]["estimate"] is not None
