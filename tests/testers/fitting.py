"""Opens small logs, and runs the testers that fit models on them."""

from contextlib import contextmanager

import pyarrow as pa

from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.judging.measuring import Measurer
from kbeval.model.roles import Kind, Need, Role
from kbeval.rules.loading import parse_rules
from kbeval.testers.catalogue import Catalogue
from kbeval.testers.measurement import Unmeasurable

KINDS = {"y": Kind.OUTCOME, "position": Kind.POSITION}
KINDS |= dict.fromkeys(["list", "user", "page"], Kind.LABEL)  # rows with no `list` are left out


@contextmanager
def opened(columns, seed=0):
    """The log, and its field for each column. Names that KINDS lacks are attributes."""
    table = pa.table(columns)
    needs = {n: Need(Role(n), KINDS.get(n, Kind.ATTRIBUTES)) for n in table.column_names}
    with open_log(table, needs.values(), Reading(seed=seed)) as log:
        yield log, {name: log.fields(need)[0] for name, need in needs.items()}


def measure(call, columns):
    """The Measurement of one tester call, as a .kb file writes it."""
    rules = parse_rules(f"scenarios a, b\ncondition c = {call}", Catalogue())
    measurer = Measurer(rules, lambda stage: None)
    with open_log(pa.table(columns), list(measurer.binder.needs(measurer.calls["c"]))) as log:
        found = measurer.measure(log, {})["c"]
    if isinstance(found, Unmeasurable):
        raise found
    return found


def values(call, columns):
    return measure(call, columns).read(0.05).values
