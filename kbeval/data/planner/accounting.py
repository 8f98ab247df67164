"""Accounts for every row that a condition leaves out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from kbeval.data.dataset import Dataset
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.model.errors import error
from kbeval.model.intake import Intake
from kbeval.model.roles import Kind
from kbeval.model.text import count, join


def account(dataset: Dataset, planner: Planner, scopes: Mapping[str, Scope]) -> Intake:
    """Rows that every condition leaves out are not used. Those that only some do get a note."""
    intake = dataset.intake
    censuses = {name: planner.census(scope) for name, scope in scopes.items()}
    common = {
        why: least
        for census in censuses.values()
        for why in census.left_out
        if (least := min(other.left_out.get(why, 0) for other in censuses.values()))
    }
    rows, left_out = intake.rows_used - sum(common.values()), Counter(intake.left_out)
    left_out.update(common)
    if not rows:
        raise error("empty-log", f"no row of {intake.sources[0]} is left: {_listed(left_out)}")
    required = {field for scope in scopes.values() for field in scope.required}
    notes = [
        f"`{field.label}` is missing in {count(gaps, 'row')}, kept."
        for field, gaps in dataset.gaps.items()
        if gaps and field in dataset.of_kind(Kind.LABEL) - required
    ]
    if planner.groups and (untimed := intake.rows_used - sum(g.rows for g in planner.groups)):
        notes.append(f"No period has the {count(untimed, 'row')} with no time.")
    losing: dict[str, list[str]] = {}
    for name, census in censuses.items():
        notes += census.notes
        if more := Counter(census.left_out) - Counter(common):
            losing.setdefault(_listed(more), []).append(f"`{name}`")
    notes += [f"Left out of {join(names)} alone: {lost}." for lost, names in losing.items()]
    notes = [*intake.notes, *dict.fromkeys(notes)]
    return replace(intake, rows_used=rows, left_out=dict(left_out), notes=tuple(notes))


def _listed(left_out: Mapping[str, int]) -> str:
    return join(f"{count(rows, 'row')} {why}" for why, rows in left_out.items())
