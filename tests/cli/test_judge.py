import json
import os
import signal
import subprocess
import sys
import time

import pytest

import kbeval

BIND = ("-c", "product=product_*,customer=customer_*")
KBEVAL = [sys.executable, "-m", "kbeval"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    simulate = ["simulate", "ranking", "--world", "random", "--lists", "4000", "-o", path]
    subprocess.run([*KBEVAL, *simulate], check=True, capture_output=True)
    return path


def test_json_is_the_apis(cli, shop):
    done = cli("judge", "ranking", shop, *BIND, "--given", "complete_log", "--format", "json")
    columns = {"product": "product_*", "customer": "customer_*"}
    assert (
        json.loads(done.stdout)
        == kbeval.judge("ranking", shop, columns, given=["complete_log"]).to_dict()
    )
    assert json.loads(done.stdout)["scenario"] == "irrelevant"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("", 0),
        ("--expect irrelevant", 1),
        ("--fail-on irrelevant", 0),
        ("--given complete_log --expect irrelevant", 0),
        ("--given complete_log --fail-on bad --fail-on irrelevant", 1),
        ("--given complete_log --given rank_gradient=negative", 1),
    ],
)
def test_exit_codes(cli, shop, words, code):
    done = cli("judge", "ranking", shop, *BIND, *words.split())
    assert done.exit_code == code
    assert ("Failed" in done.stderr) == bool(code)
    assert "Evidence" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rankng LOG", "ranking"),
        ("ranking nowhere.csv", "nowhere.csv"),
        ("ranking LOG -c outcome=outcom", "did you mean `outcome`"),
        ("ranking LOG -c outcom=outcome", "did you mean `outcome`"),
        ("ranking LOG --expect god", "did you mean `good`"),
        ("ranking LOG --set margin", "NAME=VALUE"),
        ("ranking LOG --set margn=1", "did you mean `margin`"),
        ("ranking LOG --set margin=-1", "negative"),
        ("ranking LOG --given complete", "complete_log"),
        ("ranking LOG --where position>99", "filter"),
    ],
)
def test_bad_input_is_exit_2(cli, shop, words, message):
    done = cli("judge", *(shop if word == "LOG" else word for word in words.split()))
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_threads_and_time_zone_change_nothing(shop):
    def output(**env):
        command = [*KBEVAL, "judge", "ranking", shop, *BIND, "--every", "week", "--format", "json"]
        return subprocess.check_output(command, env=os.environ | env)

    assert output(TZ="Pacific/Kiritimati", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1") == output(
        TZ="America/Lima", OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2"
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and signals")
def test_a_terminal_shows_progress_and_ctrl_c_ends_quietly(shop):
    import pty

    ours, theirs = pty.openpty()
    command = [*KBEVAL, "judge", "ranking", shop, *BIND, "--by", "item"]
    with subprocess.Popen(
        command,
        stderr=theirs,
        stdout=subprocess.PIPE,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(theirs)
        seen = b""
        while b"Measuring" not in seen:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        os.set_blocking(ours, False)
        while process.poll() is None:
            try:
                seen += os.read(ours, 4096)
            except OSError:
                time.sleep(0.01)
    os.close(ours)
    assert process.returncode == 130
    assert b"Traceback" not in seen
