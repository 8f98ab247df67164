"""A result as HTML: one file to forward, or a fragment for a notebook."""

import os
import shutil
from pathlib import Path

from kbeval.model.errors import error
from kbeval.model.signatures import PATH, checked, instance
from kbeval.report.page import render
from kbeval.report.results import Result
from kbeval.report.saving import replacing, scratch_folder, writing

# How every report starts, and how an earlier one is told from a user's own page.
_OPENING = (
    b'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="generator" content="kbeval">'
)


def check_report_path(path: str | Path) -> None:
    """Refuse a path that `write_report` would refuse, before any time is spent on the result."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        hint = "End its name with .html, as in report.html."
        raise error("bad-report-name", f"`{path}` is not the name of an HTML file", hint=hint)
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        message = f"there is no folder `{path.parent}` for the report"
        raise error("missing-folder", message, hint="Create it, or choose another.")
    with writing(path):
        if _taken(path):
            message = f"`{path}` already exists, and is not a kbeval report"
            raise error("file-exists", message, hint="Choose another name.")
        scratch_folder(folder).cleanup()


@checked(
    {"result": instance("what `judge`, `compare` or another call returned", Result), "path": PATH}
)
def write_report(result: Result, path: str | Path) -> None:
    """Write one offline page. It appears whole or not at all, and replaces only an earlier one."""
    page = _OPENING + render(result, whole=True).encode()
    check_report_path(path)
    target = Path(path).expanduser().resolve()  # a link to the latest report stays a link
    with writing(path), replacing(target) as draft:
        draft.write_bytes(page)
        if target.exists():
            shutil.copymode(target, draft)


def fragment(result: Result) -> str:
    """The same content for a notebook, in the notebook's own text and background colours."""
    return render(result, whole=False)


def _taken(path: Path) -> bool:
    try:
        path.lstat()
    except FileNotFoundError:
        return False
    if not path.is_file():
        return True
    with path.open("rb") as file:
        return file.read(len(_OPENING)) != _OPENING
