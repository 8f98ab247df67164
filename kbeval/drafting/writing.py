"""Writes a plan as a commented `.kb` file."""

import re
from collections.abc import Iterable, Iterator
from textwrap import wrap

from kbeval.drafting.plan import Plan, Remark
from kbeval.model.intake import Intake
from kbeval.model.quoting import QUOTED, quote, spell
from kbeval.model.text import count, printable

_WIDTH = 96


def write(plan: Plan, intake: Intake, where: str | None) -> str:
    return "\n\n".join("\n".join(lines) for lines in _paragraphs(plan, intake, where)) + "\n"


def _paragraphs(plan: Plan, intake: Intake, where: str | None) -> Iterator[list[str]]:
    first, *others = intake.sources
    source = first + (f" and {count(len(others), 'other file')}" if others else "")
    yield _comment(
        f"Drafted by kbeval from {count(intake.rows_used, 'row')} of {source}. "
        "Each line is a guess from the columns' names and values: check it before you judge."
    )
    if where:
        yield _comment(f"It holds only for the rows where {where}, so give `judge` that --where.")
    yield [*_comment(plan.purpose), f"include {quote(plan.rule_base)}"]
    yield from map(_remark, plan.lines)
    for guess in plan.guesses.values():
        if to_do := plan.held.get(guess.role):
            stop = "`judge` stops at this line until the TO DO below is settled."
            line = f"column {guess.role} = {spell(f'TO DO: {to_do}')}"
            yield [*_comment(f"{guess.reason} {stop}"), line]
            continue
        sources = _arguments(guess.expression) if guess.expression else map(spell, guess.columns)
        yield [*_comment(guess.reason), *_listed(f"column {guess.role} =", sources, "   ")]
    yield from map(_remark, plan.remarks)
    for question in plan.questions:
        yield _remark(Remark(f"TO DO: {question.comment}", question.statement))
    by_reason: dict[str, list[str]] = {}
    for name, reason in plan.left_out.items():
        by_reason.setdefault(reason, []).append(spell(name))
    for reason, names in by_reason.items():
        yield [f"# Left out: {reason}.", *_listed("#  ", names, "#  ")]


def _arguments(expression: str) -> list[str]:
    """Cut before each named argument of a total, so that a long one can take several rows."""
    cuts = [m for m in re.finditer(rf"{QUOTED}|, (?=\w+: )", expression) if m[0] == ", "]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), None]
    return [expression[start:end] for start, end in zip(starts, ends, strict=True)]


def _remark(remark: Remark) -> list[str]:
    return _comment(remark.comment) + ([remark.statement.rstrip()] if remark.statement else [])


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap(printable(text), _WIDTH - 2, break_on_hyphens=False)]


def _listed(start: str, items: Iterable[str], indent: str) -> list[str]:
    """Rows that break only after a comma, where a statement goes on."""
    first, *others = items
    rows = [f"{start} {first}"]
    for item in others:
        rows[-1] += ","
        if len(rows[-1]) + len(item) + 2 > _WIDTH:
            rows.append(indent)
        rows[-1] += f" {item}"
    return rows
