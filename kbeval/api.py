"""The Python API. Each function imports its own layer, so that no call pays for another's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbeval.model.errors import Problem, error, suggest
from kbeval.model.formulas import Value
from kbeval.model.parameters import PARAMETERS
from kbeval.model.rules import RuleBase
from kbeval.model.signatures import TEXT, checked
from kbeval.rules.arguments import parse_filter, parse_sources, split_pairs
from kbeval.rules.loading import Overrides, load_rules, override
from kbeval.testers.base.catalogue import Catalogue

if TYPE_CHECKING:
    from datetime import datetime

    from kbeval.comparing.comparison import Comparison
    from kbeval.data.options import Reading
    from kbeval.drafting.result import Draft
    from kbeval.judging.verdict import Verdict
    from kbeval.logic.checkup import Checkup
    from kbeval.logic.plan import Plan
    from kbeval.logic.solution import Solution
    from kbeval.model.specs import TesterSpec

Rules = RuleBase | str | Path
Facts = Mapping[str, Value] | Iterable[str]
Joins = Mapping[Any, Any] | Sequence[tuple[str | Sequence[str], Any]]
RoleColumns = Mapping[str, str | Sequence[str]]  # role -> the columns or expression that fill it


@checked(PARAMETERS)
def load(
    source: Rules,
    *,
    testers: Iterable[TesterSpec] = (),
    columns: RoleColumns | None = None,
    settings: Mapping[str, str | float] | None = None,
    given: Facts | None = None,
    observed: Facts | None = None,
    attention: Any = None,
) -> RuleBase:
    """Read a `.kb` file or a shipped rule base.

    `columns`, `settings` and `given` override its `column`, `set` and `given` lines.
    `observed` has the forms of `given`, and holds facts that someone looked up.
    `attention` is your own curve, as a path or a frame.
    """
    if not isinstance(source, RuleBase | str | PathLike):
        message = f"the rules are a path or a name, not a {type(source).__name__}"
        raise error("unreadable-rules", message, hint="The rules come first, then the data.")
    facts = _facts(given, "--given"), _facts(observed, "--observed")
    overrides = Overrides(columns or {}, settings or {}, *facts)
    if isinstance(source, RuleBase):
        rules = override(source, overrides)
    else:
        rules = load_rules(source, Catalogue(testers), overrides)
    return rules if attention is None else _with_curve(rules, attention)


def _with_curve(rules: RuleBase, attention: Any) -> RuleBase:
    """To pass a curve is to assume it."""
    from kbeval.data.curves import read_curve

    calls = (condition.call for condition in rules.conditions.values() if condition.call)
    settings = {call.settings["attention"] for call in calls if "attention" in call.settings}
    if not settings:
        hint = "`ranking` and `candidate` do."
        raise error("bad-option", "these rules take no attention curve", hint=hint)
    assumed = (name for name in rules.conditions if name.rpartition(".")[2] == "curve_is_right")
    curve = dict.fromkeys(settings, read_curve(attention))
    return override(rules, Overrides({}, curve, dict.fromkeys(assumed, True), {}))


def _facts(facts: Facts | None, option: str) -> Mapping[str, Value]:
    if isinstance(facts, Mapping):
        return facts
    return split_pairs([facts] if isinstance(facts, str) else facts or (), option, "true")


@checked(PARAMETERS)
def solve(
    rules: Rules,
    *,
    scenario: str | None = None,
    max_size: int | None = None,
    limit: int | None = 100,
    count: bool = False,
    cheapest: bool = False,
    explain: bool = False,
    observed: Facts | None = None,
) -> Solution:
    """The minimal distinguishing sets of each scenario, smallest first, up to `limit`."""
    from kbeval.logic import contests

    return contests.solve(
        load(rules, observed=observed),
        scenario=scenario,
        max_size=max_size,
        limit=limit,
        count=count,
        cheapest=cheapest,
        explain=explain,
    )


@checked(PARAMETERS | {"scenario": TEXT})
def iter_sets(
    rules: Rules, scenario: str, *, max_size: int | None = None
) -> Iterator[dict[str, Value]]:
    """Every minimal distinguishing set of one scenario, in bounded memory."""
    from kbeval.logic import contests

    return contests.iter_sets(load(rules), scenario, max_size)


@checked(PARAMETERS)
def plan(rules: Rules, *, given: Facts | None = None, observed: Facts | None = None) -> Plan:
    """The tree of questions that tells the scenarios apart at the least expected cost."""
    from kbeval.logic import planning

    return planning.plan(load(rules, given=given, observed=observed))


@checked(PARAMETERS)
def check(
    rules: Rules,
    *,
    cases: Any = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    quotes: bool | None = None,
    log_format: str | None = None,
    sheet: str | None = None,
) -> Checkup:
    """Whether the knowledge is consistent and adequate, and what in it is idle.

    `cases` is a path or a frame of past cases to test the rules on: a column `scenario`, and one
    for each condition. The other keywords say how to read it.
    """
    from kbeval.logic import checking

    bad_arguments: list[Problem] = []
    if isinstance(rules, str | PathLike):
        loaded = load_rules(rules, Catalogue(()), faults=bad_arguments)
    else:
        loaded = load(rules)
    if cases is None:
        return checking.check(loaded, bad_arguments)
    from kbeval.data import texts
    from kbeval.data.opening import open_tables
    from kbeval.data.options import Reading
    from kbeval.data.types.forms import NO_VALUE, TRUTHS
    from kbeval.logic.cases import Cells
    from kbeval.logic.refuting import tried

    how = Reading(
        encoding=encoding, header=header, quotes=quotes, log_format=log_format, sheet=sheet
    )
    with open_tables(cases, how) as opened:
        table = opened.in_order()
        read = partial(texts.column_texts, table)
        cells = Cells(table.title, texts.column_names(table), read, TRUTHS, NO_VALUE)
        return tried(checking.check(loaded, bad_arguments), loaded, cells)


@checked(PARAMETERS)
def judge(
    rules: Rules,
    data: Any = None,
    columns: RoleColumns | None = None,
    *,
    settings: Mapping[str, str | float] | None = None,
    given: Facts | None = None,
    observed: Facts | None = None,
    attention: Any = None,
    testers: Iterable[TesterSpec] = (),
    by: str | None = None,
    every: str | None = None,
    alpha: float = 0.05,
    sequential: bool = False,
    detail: bool = False,
    where: str | None = None,
    join: Joins = (),
    **reading: Any,
) -> Verdict:
    """Test the rules' conditions on a log, and rule scenarios out.

    `data` is a path, several paths, or a pandas, Polars, Arrow, DuckDB or Spark frame. `join`
    maps a key, or comma-separated keys, to the table to join on it. The other keywords are the
    command's options: `tables`, `seed`, `encoding`, `time_format`, `engine` and so on. Rules
    with nothing to measure need no `data`.
    """
    from kbeval.judging import run

    loaded = load(
        rules, testers=testers, columns=columns, settings=settings, given=given, observed=observed
    )
    loaded, how = load(loaded, attention=attention), _reading(where, join, reading)
    return run.judge(
        loaded, data, how, by=by, every=every, alpha=alpha, sequential=sequential, detail=detail
    )


@checked(PARAMETERS)
def draft(data: Any, *, where: str | None = None, join: Joins = (), **reading: Any) -> Draft:
    """What `kbeval init` prints: a commented `.kb` for this log. Nothing is written."""
    from kbeval.drafting import drafts

    return drafts.draft(data, _reading(where, join, reading))


@checked(PARAMETERS)
def compare(
    clicks: Any,
    columns: RoleColumns | None = None,
    *,
    rules: Rules | None = None,
    links: Any = None,
    shown: Any = None,
    recommendations: Any = (),
    models: str | Sequence[str] | None = None,
    top: int = 10,
    test_share: float = 0.3,
    split: str | datetime | None = None,
    link_sources: Sequence[str] = (),
    list_sources: Sequence[str] = (),
    ignore_source: bool = False,
    alpha: float = 0.05,
    export_train: str | Path | None = None,
    where: str | None = None,
    join: Joins = (),
    **reading: Any,
) -> Comparison:
    """Score recommenders on a click log, fairly to those that were not live.

    Each table is a path or a frame. `recommendations` is a path, several, or a mapping from
    models' names to tables. Of `rules`, only the lines that bind and shape the log are used.
    """
    from kbeval.comparing import comparing
    from kbeval.simulate.writing import new_file_writer

    return comparing.compare(
        clicks,
        columns={role: parse_sources(role, to) for role, to in (columns or {}).items()},
        rules=None if rules is None else load(rules),
        links=links,
        shown=shown,
        recommendations=recommendations,
        models=models,
        top=top,
        test_share=test_share,
        split=split,
        link_sources=link_sources,
        list_sources=list_sources,
        ignore_source=ignore_source,
        alpha=alpha,
        export_train=new_file_writer(Path(export_train)) if export_train else None,
        reading=_reading(where, join, reading),
    )


def _reading(where: str | None, join: Joins, options: dict[str, Any]) -> Reading:
    from kbeval.data.options import Join, Reading

    built = ("where", "joins", "shaping")
    known = [option.name for option in fields(Reading) if option.name not in built]
    if unknown := sorted(options.keys() - known):
        hint = suggest(unknown[0], known, "The options for reading are")
        raise error("bad-option", f"there is no option `{unknown[0]}`", hint=hint)
    joins = []
    for keys, table in join.items() if isinstance(join, Mapping) else join:
        listed = keys.split(",") if isinstance(keys, str) else keys
        joins.append(Join(table, tuple(map(str.strip, listed))))
    return Reading(parse_filter(where, "where") if where else None, tuple(joins), **options)
