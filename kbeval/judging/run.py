"""One run of `judge`: read, measure, share out alpha, eliminate."""

from dataclasses import fields, replace
from typing import Any

from kbeval.data.options import PERIODS, Reading
from kbeval.data.planner.accounting import account
from kbeval.data.planner.groups import Grouping
from kbeval.data.planner.planner import Planner
from kbeval.judging.advice import uncontradicted
from kbeval.judging.arguments import inputs_of, segment_input, time_input
from kbeval.judging.case import Case
from kbeval.judging.concluding import conclude
from kbeval.judging.drops import Calendar, find_drop, read_calendar
from kbeval.judging.grouping import across_arms, mark_changes
from kbeval.judging.measuring import Measurer, Part
from kbeval.judging.shaping import shaping_of
from kbeval.judging.sharing import share
from kbeval.judging.verdict import Grounds, Group, Judgement, Verdict
from kbeval.model.errors import error, suggest
from kbeval.model.intake import Intake
from kbeval.model.roles import resolved
from kbeval.model.rules import RuleBase
from kbeval.model.text import shortened


def judge(
    rules: RuleBase,
    data: object,
    reading: Reading,
    *,
    by: str | None = None,
    every: str | None = None,
    alpha: float = 0.05,
    sequential: bool = False,
    detail: bool = False,
) -> Verdict:
    if not 1e-12 <= alpha <= 0.5:
        raise error("bad-alpha", f"alpha is {alpha}", hint="Give a number from 1e-12 to 0.5.")
    if every not in (None, *PERIODS):
        hint = suggest(str(every), PERIODS, "The periods are")
        raise error("bad-period", f"there is no period `{every}`", hint=hint)
    if data is None:
        _refuse_without_log(rules, by or every or reading.where)
        parts, intake, calendar = [Part({}, 0, None, None, None)], Intake((), 0, 0), None
    else:
        parts, intake, calendar = _measure(rules, data, reading, by, every)

    blank = Case.blank(rules, sequential)
    readings, periods = [p.readings for p in parts], [p.period for p in parts]
    alphas = share(alpha, readings, periods, blank.consulted, sequential)
    cases = [blank.measured(*each) for each in zip(readings, alphas, strict=True)]
    judged = [
        (p, conclude(case, intake.days) if p.is_whole else conclude(case, in_full=False))
        for p, case in zip(parts, cases, strict=True)
    ]
    whole = [found for part, found in judged if part.is_whole]
    groups = [
        Group(**_items(found), segment=p.segment, period=p.period, arm=p.arm, rows=p.rows)
        for p, found in judged
        if (p.segment, p.period, p.arm) != (None, None, None)
    ]
    groups = list(mark_changes(groups))
    overall = whole[0] if len(whole) == 1 else across_arms(whole, rules.scenarios)
    rests_on = Grounds.of_all([found.rests_on for _, found in judged])
    overall = replace(overall, next=uncontradicted(overall.next, cases), rests_on=rests_on)
    if any(group.changed_from for group in groups):  # more of a mixture would settle nothing
        overall = replace(overall, next=tuple(s for s in overall.next if s.kind != "data"))
    return Verdict(
        **_items(overall),
        rules=rules,
        log=intake,
        alpha=alpha,
        sequential=sequential,
        detail=detail,
        groups=tuple(groups),
        drop=find_drop(parts, cases, calendar, alpha) if calendar else None,
    )


def _refuse_without_log(rules: RuleBase, asks_for_rows: object) -> None:
    looked_up = tuple(f"{name}." for name in rules.observed)  # a module stands for all it holds
    measured = (name for name, each in rules.conditions.items() if each.call)
    unseen = (name for name in measured if not f"{name}.".startswith(looked_up))
    waiting = list(dict.fromkeys(_as_observed(rules, name) for name in unseen))
    if waiting:
        message = f"no log was given, and {rules.name} measures {shortened(waiting, 3)} on one"
        hint = "Name the log after the rules, or say what each of these is with --observed."
        raise error("empty-log", message, hint=hint)
    if asks_for_rows:
        raise error("empty-log", "no log was given, so there are no rows to filter or to group")


def _as_observed(rules: RuleBase, condition: str) -> str:
    """Its module, where that has one verdict to stand for it."""
    module = rules.conditions[condition].module
    return module if module in rules.conditions else condition


def _measure(
    rules: RuleBase, data: object, reading: Reading, by: str | None, every: str | None
) -> tuple[list[Part], Intake, Calendar | None]:
    from kbeval.data.opening import open_log  # loads the engine, which a run with no log is spared

    grouping = segment_input(rules, by) if by else None, time_input(rules) if every else None
    calls = [(rules.home(name), each.call) for name, each in rules.conditions.items() if each.call]
    inputs = [
        *(given for home, call in calls for given in inputs_of(home, call)),
        *filter(None, grouping),
    ]
    missing = rules.settings.get("missing_outcome")
    reading = replace(
        reading,
        where=reading.where and resolved(rules.roles, reading.where),
        shaping=shaping_of(rules),
        missing_outcome=str(missing.value)
        if missing and missing.value
        else reading.missing_outcome,
    )
    with open_log(data, inputs, reading) as dataset:
        segment, time = (dataset.fields[given][0] if given else None for given in grouping)
        planner = Planner(dataset, Grouping(segment, time, every))
        measurer = Measurer(rules, dataset, planner, reading.progress)
        intake = account(dataset, planner, measurer.scopes)
        parts = measurer.parts(intake.rows_used)
        calendar = read_calendar(planner, time, every) if time and every else None
    return parts, intake, calendar


def _items(judgement: Judgement) -> dict[str, Any]:
    return {field.name: getattr(judgement, field.name) for field in fields(Judgement)}
