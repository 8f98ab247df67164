from dataclasses import replace

import pytest

from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.data.planner.accounting import account
from kbeval.data.planner.planner import Planner
from kbeval.model.roles import Input, Kind, Role
from kbeval.rules.arguments import parse_filter, parse_sources
from kbeval.rules.loading import parse_rules


class Read:
    """A log's rows in sorted order. A role is `name="KIND"` or `name="KIND its columns"`."""

    def __init__(self, data, where=None, reading=None, **roles):
        needs = [self.need(name, text) for name, text in roles.items()]
        needs = [replace(n, skips=frozenset(o.role for o in needs if o != n)) for n in needs]
        options = Reading(where=where and parse_filter(where), **(reading or {}))
        with open_log(data, needs, options) as log:
            self.fields = [field for need in needs for field in log.fields[need]]
            first = {need.kind: log.fields[need][0] for need in reversed(needs)}
            kept = (Kind.LABEL, Kind.NUMBER, Kind.ATTRIBUTES)
            required = [
                log.fields[n][0] for n in needs if n.kind not in kept or n.role.name == "list"
            ]
            slot = (required[0], first[Kind.POSITION]) if "list" in roles else None
            planner = Planner(log)
            scope = planner.scope(self.fields, required, slot=slot)
            self.intake = account(log, planner, {"only": scope})
            found = planner.table(scope, {field.name: field for field in self.fields})
        columns = [found[field.name].to_pylist() for field in self.fields]
        self.rows = sorted(zip(*columns, strict=True), key=_missing_last)
        self.values = [row[0] for row in self.rows]
        self.types = [
            "number" if field.type in ("integer", "float") else field.type for field in self.fields
        ]

    @staticmethod
    def need(name, text):
        kind, _, columns = text.partition(" ")
        return Input(Role(name, parse_sources(name, columns) if columns else ()), Kind[kind])


def _missing_last(row):
    return [(value is None, value) for value in row]


@pytest.fixture
def read():
    return Read


@pytest.fixture
def shaped():
    """The sorted rows that some lines of a `.kb` file make, and the intake.

    Its `column` lines are read in order, each as the kind in `kinds` or else as an attribute.
    """

    def read(lines, data, kinds=(), **options):
        rules = parse_rules("scenarios a, b\n" + lines)
        kind = dict(zip(rules.roles, kinds, strict=False))
        needs = [Input(role, Kind[kind.get(n, "ATTRIBUTES")]) for n, role in rules.roles.items()]
        reading = Reading(shaping=rules.shaping(), **options)
        with open_log(data, needs, reading) as log:
            found = log.engine.arrow(log.frame)
            columns = [found[f.name].to_pylist() for need in needs for f in log.fields[need]]
            return sorted(zip(*columns, strict=True), key=_missing_last), log.intake

    return read


@pytest.fixture
def save(tmp_path):
    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def column(save):
    """A file with these values in the column `x`."""
    return lambda *values: save("n,x\n" + "".join(f'{i},"{v}"\n' for i, v in enumerate(values)))
