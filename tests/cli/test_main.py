import json
import os
import subprocess
import sys
import time
from importlib.metadata import version

import pytest
from click.testing import CliRunner

import kbeval
from kbeval.cli.main import main


def test_version(cli):
    assert version("kbeval") in cli("--version").stdout


@pytest.mark.parametrize("name", main.list_commands(None))
def test_help_has_examples(cli, name):
    assert f"  kbeval {name}" in cli(name, "--help").stdout


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run(
        [sys.executable, "-m", "kbeval", "show"], stdout=write, stderr=subprocess.PIPE
    )
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ju", "judge"), ("show rank", "ranking"), ("judge --seq", "--sequential")],
)
def test_shell_completion(typed, offered):
    env = {
        "_KBEVAL_COMPLETE": "bash_complete",
        "COMP_WORDS": f"kbeval {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    shown = subprocess.check_output(
        [sys.executable, "-m", "kbeval"], env=os.environ | env, text=True
    )
    assert f"plain,{offered}" in shown.splitlines()


def test_a_shown_rule_base_is_the_same_rule_base(cli, tmp_path):
    for name in json.loads(cli("show", "--format", "json").stdout)["rule_bases"]:
        copy = tmp_path / "copy.kb"
        copy.write_text(cli("show", name).stdout, "utf-8")
        assert (
            kbeval.solve(copy).to_dict()["scenarios"] == kbeval.solve(name).to_dict()["scenarios"]
        )


def test_show_suggests_the_nearest_name(cli):
    done = cli("show", "levle")
    assert done.exit_code == 2
    assert "did you mean `level`" in done.stderr


def test_every_public_name_resolves():
    assert all(getattr(kbeval, name) for name in kbeval.__all__)


def test_a_tester_is_found_by_its_entry_point(cli, tmp_path, monkeypatch):
    (tmp_path / "plugin_under_test.py").write_text(
        "import kbeval\n@kbeval.tester(of=kbeval.Kind.NUMBER)\ndef mine(log, *, of):\n    'Asks.'\n"
    )
    info = tmp_path / "plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[kbeval.testers]\nmine = plugin_under_test:mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert cli("show", "mine").stdout.startswith("mine: Asks.")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_not_a_failed_gate():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "kbeval", "show"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr.startswith(b"error[system]")
    assert b"Traceback" not in done.stderr


def test_a_crash_is_not_a_failed_gate(monkeypatch):
    monkeypatch.setattr("kbeval.api.load", lambda *args, **options: 1 / 0)
    done = CliRunner().invoke(main, ["judge", "experiment", "log.csv"])
    assert done.exit_code == 2
    assert done.stderr.startswith("error[crash]: ZeroDivisionError")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_sigterm_leaves_no_copy_of_the_log(tmp_path):
    rows = "".join(f"{i},{'ab'[i % 2]},{i % 7}\n" for i in range(500_000))
    (log := tmp_path / "log.csv").write_text("unit,arm,outcome\n" + rows, "utf-16")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "kbeval", "init", log, "--encoding", "utf-16"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        while run.poll() is None and not list(scratch.glob("kbeval-*/*")):
            time.sleep(0.01)
        run.terminate()
    assert (run.returncode, list(scratch.iterdir())) == (143, [])


def test_output_need_not_be_utf8(tmp_path):
    rows = "".join(f"{('control', '新')[i % 2]},{i % 7}\n" for i in range(100))
    (log := tmp_path / "log.csv").write_text("arm,outcome\n" + rows, "utf-8")

    def output(*words):
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.check_output([sys.executable, "-m", "kbeval", *words, log], env=env)

    assert rb"\u65b0" in output("judge", "experiment")
    assert '"新"' in output("init").decode()
