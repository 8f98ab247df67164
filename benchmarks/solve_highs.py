"""The lightest set of a key as an integer programme, for HiGHS. Shares no code with `logic`."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from kbeval.model.formulas import leaves


class Highs:
    """Every rule must be `if SCENARIO then` some values of one condition."""

    def __init__(self, rules):
        said = [(c.name, value) for c in rules.conditions.values() for value in c.values]
        self.conditions = np.array([name for name, _ in said])
        self.costs = np.array([rules.conditions[name].cost for name, _ in said])
        self.rows = {scenario: row for row, scenario in enumerate(rules.scenarios)}
        self.against = np.zeros((len(self.rows), len(said)), bool)
        columns = {statement: column for column, statement in enumerate(said)}
        for rule in rules.rules:
            allowed = list(leaves(rule.conclusion))
            condition = rules.conditions[allowed[0].condition]
            for value in set(condition.values) - {statement.value for statement in allowed}:
                self.against[self.rows[rule.premise.name], columns[condition.name, value]] = True

    def least(self, scenario, cheapest=False):
        """The least size or cost of a distinguishing set, or None if there is none."""
        fits = ~self.against[self.rows[scenario]]
        rivals = np.delete(self.against, self.rows[scenario], axis=0)[:, fits]
        conditions = self.conditions[fits]
        one_value = LinearConstraint(np.unique(conditions)[:, None] == conditions, ub=1)
        found = milp(
            self.costs[fits] if cheapest else np.ones(fits.sum()),
            constraints=[LinearConstraint(rivals, lb=1), one_value],
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        return round(found.fun, 5) if found.success else None
