"""The package as users get it: built, installed and run away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*words):
    offline = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")
    return run(sys.executable, "-m", "pip", words[0], *offline, *words[1:])


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in ("kbeval", "grammar", "rulebases"):
        shutil.copytree(TOP / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(TOP / file, copy)
    return copy


def as_wheel(source):
    pip("wheel", "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_is_whole_and_runs(package, source, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    wanted = {path.relative_to(source) for path in (source / "kbeval").rglob("*.*")}
    for folder in ("grammar", "rulebases"):
        wanted |= {"kbeval" / path.relative_to(source) for path in (source / folder).iterdir()}
    pip("install", "--target", site, package(source))
    assert {path for path in wanted if not (site / path).exists()} == set()

    def python(*words):
        return run(sys.executable, *words, cwd=work, env=os.environ | {"PYTHONPATH": str(site)})

    assert python("-c", "import kbeval; print(kbeval.__file__)").startswith(str(site))
    assert "appeal_order is positive" in python("-m", "kbeval", "solve", "ranking")
    python("-m", "kbeval", "simulate", "ranking", "--lists", 4000, "-o", "shop.csv")
    judge = ("judge", "ranking", "shop.csv", "-c", "product=product_*", "--report", "shop.html")
    assert json.loads(python("-m", "kbeval", *judge, "--format", "json"))["scenario"] == "good"
