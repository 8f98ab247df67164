"""Opens small logs, and runs the testers that fit models on them."""

import pyarrow as pa

from kbeval.data.needs import Rows
from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.judging.arguments import inputs_of
from kbeval.judging.measuring import Measurer
from kbeval.model.roles import Input, Kind, Role
from kbeval.rules.loading import parse_rules
from kbeval.testers.base.catalogue import Catalogue
from kbeval.testers.base.measurement import Unmeasurable

KINDS = {"y": Kind.OUTCOME, "position": Kind.POSITION}
KINDS |= dict.fromkeys(["list", "user", "page"], Kind.LABEL)


def take(columns, by=None, seed=0):
    """The sample, and its field for each column. Names that KINDS lacks are attributes."""
    table = pa.table(columns)
    inputs = {n: Input(Role(n), KINDS.get(n, Kind.ATTRIBUTES)) for n in table.column_names}
    with open_log(table, inputs.values(), Reading(seed=seed)) as log:
        fields = {name: log.fields[given][0] for name, given in inputs.items()}
        ids = tuple(map(fields.get, ["list", "user", "page"]))
        need = Rows((*fields.values(),), fields["y"], fields.get(by), ids, fields.get("position"))
        return Planner(log).whole([(Scope(), {"rows": need})])[0]["rows"], fields


def measure(call, columns):
    """The Measurement of one tester call, as a .kb file writes it."""
    rules = parse_rules(f"scenarios a, b\ncondition c = {call}", Catalogue())
    with open_log(pa.table(columns), inputs_of(rules, rules.conditions["c"].call)) as log:
        (part,) = Measurer(rules, log, Planner(log), lambda stage: None).parts(0)
    if isinstance(found := part.readings["c"], Unmeasurable):
        raise found
    return found


def values(call, columns):
    return measure(call, columns).read(0.05).values
