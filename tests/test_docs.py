"""Runs the examples in the manual, each page top to bottom in a folder of its own.

A fence with `title="NAME"` is written to that file. A `console` fence runs its `$ ` lines, and
the output shown must appear in that order, with `...` for anything. A `pycon` fence is a doctest.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]
PAGES = [
    TOP / "README.md",
    *sorted(TOP.glob("docs/*.md")),
    *sorted(TOP.glob("examples/*/README.md")),
]
FENCE = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


def name(page):
    return str(page.relative_to(TOP))


def run_console(text):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in COMMAND.findall(text):
        done = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PATH": path},
        )
        exits = re.search(r"# exits (\d)", command)
        assert done.returncode == (int(exits[1]) if exits else 0), f"{command}\n{done.stdout}"
        printed, place = " ".join(done.stdout.split()), 0
        for piece in re.split(r"\.\.\.|\n", shown):
            wanted = " ".join(piece.split())
            place = printed.find(wanted, place)
            assert place >= 0, f"{command}\ndid not print {wanted!r}:\n{done.stdout}"
            place += len(wanted)


def run_doctest(text, names, page):
    test = doctest.DocTestParser().get_doctest(text, names, name(page), None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test, clear_globs=False).failed == 0
    names.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    if page.parent.parent.name == "examples":
        shutil.copytree(page.parent, tmp_path, dirs_exist_ok=True)
    elif page.parent == TOP:
        (tmp_path / "examples").symlink_to(TOP / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, title, text in FENCE.findall(page.read_text("utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, "utf-8")
        elif language == "console":
            run_console(text)
        elif language == "pycon":
            run_doctest(text, names, page)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_page_is_listed():
    readme = (TOP / "README.md").read_text("utf-8")
    assert [page.name for page in TOP.glob("docs/*.md") if name(page) not in readme] == []
