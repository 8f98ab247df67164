"""Fills the templates, within the size that a report may have."""

import re
from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from kbeval.model import text
from kbeval.model.comparison import Comparison
from kbeval.model.results import Result
from kbeval.model.verdict import Verdict
from kbeval.report import (
    comparison_wording,
    grid,
    groups,
    intervals,
    plots,
    timelines,
    views,
    wording,
)
from kbeval.report.budget import Budget
from kbeval.report.folders import folder_hider

_MOST_BYTES = 950_000
# Repeated, so that these styles outweigh a notebook's own for tables and headings.
_SCOPE = ".kbeval" * 4
_TEMPLATES = {Verdict: "verdict.html", Comparison: "comparison.html"}


def render(result: Result, *, whole: bool) -> str:
    """A page that is too large is set again with half the budget for every list and text."""
    template = _environment().get_template(_TEMPLATES.get(type(result), "text.html"))
    budget, hide_folders = Budget(), folder_hider(_files(result))
    while True:
        page = template.render(result=result, budget=budget, hide_folders=hide_folders, whole=whole)
        if len(page.encode()) <= _MOST_BYTES:
            return page
        budget = budget.halved()


def _files(result: Result) -> Iterator[str]:
    if isinstance(result, Comparison):
        for intake in (result.log, *result.files.values()):
            yield from intake.sources
    elif isinstance(result, Verdict):
        yield from result.log.sources
        yield from (rule.span.file for rule in result.rules.rules if rule.span)
        yield from (given.span.file for given in result.rules.givens.values() if given.span)


@cache
def _environment() -> Environment:
    loader = PackageLoader("kbeval.report")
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
        comparison_wording=comparison_wording,
        grid=grid,
        groups=groups,
        intervals=intervals,
        plots=plots,
        text=text,
        timelines=timelines,
        views=views,
        wording=wording,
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
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))


@pass_context
def _label(context: Context, name: str, most: int = 80) -> str:
    return _fit(context, name, most) if name.strip() else "(blank)"
