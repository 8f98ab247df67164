"""A log whose truth is known, and what `judge` makes of it."""

from typing import Any, NamedTuple

import kbeval


class Case(NamedTuple):
    data: Any
    options: dict[str, Any]  # for kbeval.judge; without `rules`, they are drafted from the file
    truth: str
    decidable: bool  # the log and the given assumptions hold the answer
    refutable: bool = False  # a given assumption is false, so "contradicted" is right too


def judged(case: Case) -> kbeval.Verdict:
    if "rules" in case.options:
        return kbeval.judge(data=case.data, **case.options)
    rules = case.data.with_suffix(".kb")
    rules.write_text(kbeval.draft(case.data, decimal=case.options.get("decimal")).text)
    return kbeval.judge(rules, case.data, **case.options)


def outcome(case: Case) -> str:
    """One of right, undecided, refuted, asked and wrong. Any wrong group makes the run wrong."""
    try:
        verdict = judged(case)
    except kbeval.KbevalError:
        return "asked"
    if case.refutable and verdict.status == "contradicted":
        return "refuted"
    if any(case.truth not in part.possible for part in (verdict, *verdict.groups)):
        return "wrong"
    return "right" if verdict.scenario else "undecided"
