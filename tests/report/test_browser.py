"""Pages as Chromium lays them out. One launch measures all of them, each in a frame."""

import html
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kbeval.report.html import fragment, write_report
from tests.report.results import KINDS, example

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

WIDTHS = (360, 1000)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
DARK_NOTEBOOK = """<!doctype html><style>
body { color: rgb(238, 238, 238); background: #111 }
.output.rendered td { text-align: right }
.output.rendered tbody tr:nth-child(odd) { background: white }
.output.rendered h1 { color: black }
</style><div id=own><h1>Title</h1><table><tr><td>1</table><p class=note>Note</p></div>
<div class="output rendered">"""


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    frames = {
        "notebook": (700, DARK_NOTEBOOK + fragment(example("decided"))),
        "bare notebook": (700, DARK_NOTEBOOK + "<div class=kbeval><h1>Bare</h1></div>"),
    }
    for kind in KINDS:
        write_report(example(kind), folder / "report.html")
        page = (folder / "report.html").read_text("utf-8")
        frames |= {f"{kind} {width}": (width, page) for width in WIDTHS}
    script = Path(__file__).with_name("measure.js").read_text()
    (folder / "frames.html").write_text(
        f"<!doctype html><meta charset=utf-8><script>{script}</script><body>"
        + "".join(
            f'<iframe title="{name}" width={wide} height=640 srcdoc="{html.escape(page)}"></iframe>'
            for name, (wide, page) in frames.items()
        ),
        "utf-8",
    )
    words = [
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        (folder / "frames.html").as_uri(),
    ]
    ran = subprocess.run([CHROMIUM, *FLAGS, *words], capture_output=True, check=True, timeout=180)
    return json.loads(html.unescape(ran.stdout.decode().split("<body>")[1].split("</body>")[0]))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_page_fits_its_screen_and_can_be_read(measured, kind, width):
    page = measured[f"{kind} {width}"]
    assert (page["overflow"], page["outside"], page["colliding"]) == (0, [], [])
    assert page["smallest"] >= 11


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "long" not in kind])
def test_the_answer_is_in_the_top_half_of_a_phone(measured, kind):
    assert measured[f"{kind} 360"]["answerEnds"] < 320


def test_styles_do_not_leak_into_a_notebook(measured):
    assert measured["notebook"]["host"] == measured["bare notebook"]["host"]


def test_a_dark_notebook_lends_its_text_colour_and_nothing_else(measured):
    assert measured["notebook"]["answerColour"] == "rgb(238, 238, 238)"
    assert measured["notebook"]["cell"] == ["left", "rgba(0, 0, 0, 0)"]
