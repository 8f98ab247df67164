"""One run of `judge`: bind, measure, share out alpha, eliminate."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from kbeval.data.log import Log
from kbeval.data.opening import open_log
from kbeval.data.options import PERIODS, Reading
from kbeval.judging.case import Case
from kbeval.judging.concluding import conclude
from kbeval.judging.grouping import across_arms, mark_changes
from kbeval.judging.measuring import Measurer, Readings
from kbeval.judging.sharing import share
from kbeval.judging.verdict import Group, Judgement, Verdict
from kbeval.logic.elimination import Reasoner
from kbeval.model.errors import error, suggest
from kbeval.model.roles import Need
from kbeval.model.rules import RuleBase


@dataclass(frozen=True)
class _Part:
    readings: Readings
    rows: int
    segment: str | None = None
    period: str | None = None
    arm: str | None = None


def judge(
    rules: RuleBase,
    data: object,
    reading: Reading,
    *,
    by: str | None = None,
    every: str | None = None,
    alpha: float = 0.05,
    sequential: bool = False,
) -> Verdict:
    if not 1e-12 <= alpha <= 0.5:
        raise error("bad-alpha", f"alpha is {alpha}", hint="Give a number from 1e-12 to 0.5.")
    if every not in (None, *PERIODS):
        hint = suggest(str(every), PERIODS, "The periods are")
        raise error("bad-period", f"there is no period `{every}`", hint=hint)
    measurer = Measurer(rules, reading.progress)
    binder = measurer.binder
    segment = binder.segment_need(by) if by else None
    time = binder.time_need() if every else None
    needs = [need for call in measurer.calls.values() for need in binder.needs(call)]
    needs += [need for need in (segment, time) if need]
    missing = rules.settings.get("missing_outcome")
    reading = replace(
        reading,
        where=reading.where and binder.resolve(reading.where),
        missing_outcome=str(missing.value)
        if missing and missing.value
        else reading.missing_outcome,
    )
    with open_log(data, dict.fromkeys(needs), reading) as log:
        parts = list(_measure(measurer, log, segment, time, every))
        intake = log.intake

    reasoner = Reasoner(rules)
    readings, periods = [p.readings for p in parts], [p.period for p in parts]
    alphas = share(alpha, readings, periods, reasoner.consulted, sequential)
    judged = [
        (part, conclude(Case(rules, reasoner, part.readings, shares, sequential)))
        for part, shares in zip(parts, alphas, strict=True)
    ]
    whole = [found for part, found in judged if part.segment is None and part.period is None]
    groups = [
        Group(**_items(found), segment=p.segment, period=p.period, arm=p.arm, rows=p.rows)
        for p, found in judged
        if (p.segment, p.period, p.arm) != (None, None, None)
    ]
    groups = list(mark_changes(groups))
    overall = whole[0] if len(whole) == 1 else across_arms(whole, rules.scenarios)
    if any(group.changed_from for group in groups):  # more of a mixture would settle nothing
        overall = replace(overall, next=tuple(s for s in overall.next if s.kind != "data"))
    return Verdict(
        **_items(overall),
        rules=rules,
        log=intake,
        alpha=alpha,
        sequential=sequential,
        groups=tuple(groups),
    )


def _measure(
    measurer: Measurer, log: Log, segment: Need | None, time: Need | None, every: str | None
) -> Iterator[_Part]:
    variants = measurer.variants(log)
    pieces: list[tuple[str | None, str | None, Log]] = [(None, None, log)]
    if segment or time:
        by, over = (log.fields(need)[0] if need else None for need in (segment, time))
        pieces += log.groups(by, over, every)
    for label, period, rows in pieces:
        name = " / ".join(word or '""' for word in (label, period) if word is not None)
        for variant in variants:
            arm = next(iter(variant.values())) if len(variants) > 1 else None
            yield _Part(measurer.measure(rows, variant, name), rows.rows, label, period, arm)
        if rows is not log:  # groups consult what is known of the whole
            rows.cache.clear()


def _items(judgement: Judgement) -> dict[str, Any]:
    return {field.name: getattr(judgement, field.name) for field in fields(Judgement)}
