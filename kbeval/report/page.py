"""Fills the templates, within the size that a report may have."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from kbeval.model import text
from kbeval.report import intervals, paragraphs, plots
from kbeval.report.budget import Budget
from kbeval.report.folders import folder_hider
from kbeval.report.results import Result

_MOST_BYTES = 950_000
# Repeated, so that these styles outweigh a notebook's own for tables and headings.
_SCOPE = ".kbeval" * 4


def render(result: Result, *, whole: bool) -> str:
    """A page that is too large is set again with half the budget for every list and text."""
    view = result.html_view()
    template = _environment(view.template.parent).get_template(view.template.name)
    budget, hide_folders = Budget(), folder_hider(view.files)
    while True:
        page = template.render(
            view.values, result=result, budget=budget, hide_folders=hide_folders, whole=whole
        )
        if len(page.encode()) <= _MOST_BYTES:
            return page
        budget = budget.halved()


@cache
def _environment(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, Path(__file__).parent / "templates"])
    environment = Environment(
        loader=loader,
        autoescape=True,
        finalize=_printed,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    styles = re.sub(
        r"/\*.*?\*/\s*", "", loader.get_source(environment, "report.css")[0], flags=re.S
    )
    environment.globals.update(
        styles=Markup(styles.replace("&", _SCOPE)),
        intervals=intervals,
        paragraphs=paragraphs,
        plots=plots,
        text=text,
    )
    environment.filters.update(prose=_prose, label=_label)
    return environment


def _fit(context: Context, words: str, most: int = 1_000) -> str:
    return str(context["budget"].text(context["hide_folders"](words), most))


@pass_context
def _printed(context: Context, value: object) -> object:
    """Every value that a template prints comes through here, and is then escaped."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, str) and not isinstance(value, Markup):
        return _fit(context, value)
    return value


@pass_context
def _prose(context: Context, sentence: str) -> Markup:
    """A sentence of kbeval's own, with what it quotes in backticks set as code."""
    escaped = str(escape(_fit(context, sentence)))
    unbroken = re.sub(r"\b\d{4}-\d\d-\d\d\b", r'<span class="day">\g<0></span>', escaped)
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", unbroken))


@pass_context
def _label(context: Context, name: str, most: int = 80) -> str:
    return _fit(context, name, most) if name.strip() else "(blank)"
