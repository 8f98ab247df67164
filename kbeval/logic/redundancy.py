"""Rules that the other rules imply, and conditions that tell no scenarios apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from kbeval.logic.checkup import Finding
from kbeval.logic.clashes import clash_of, minimal_core
from kbeval.logic.constraints import Among, conditions_in, gate, negate
from kbeval.logic.groups import linked
from kbeval.logic.knowledge import Knowledge, Part
from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.sat import Sat
from kbeval.model.formulas import Statement, leaves
from kbeval.model.rules import RuleBase

WORK = 30_000_000  # a redundant rule does no harm, so `check` does not look for one for ever


class _Group:
    """Parts of one scenario's knowledge that are linked by their conditions."""

    def __init__(self, knowledge: Knowledge, parts: Sequence[Part]) -> None:
        self.knowledge = knowledge
        by_source = defaultdict(list)
        for source, constraint in parts:
            by_source[source].append(constraint)
        self.said = {source: gate(True, own) for source, own in by_source.items()}
        self._sat: Sat | None = None

    def implying(self, source: int, dropped: set[int], limits: Limits) -> list[int] | None:
        """Other rules that together say what this one does here, if any do."""
        denial = negate(self.said[source], self.knowledge.all_values)
        if len(self.said) == 1 and isinstance(denial, Among):
            return None if denial.values else []
        limits.spend(100 + 5 * len(self.said))
        sat = self._sat = self._sat or Sat(self.knowledge.rules)
        others = {
            sat.literal(c): n for n, c in self.said.items() if n != source and n not in dropped
        }
        against = sat.literal(denial)
        if sat.holds([against, *others]):
            return None
        core = sorted(sat.core() & others.keys())
        return [others[literal] for literal in minimal_core(sat, core, [against])]


def redundant(rules: RuleBase, knowledge: Mapping[str, Knowledge]) -> list[Finding]:
    """All the rules found can be deleted together. Assumptions play no part, as they may change."""
    groups = defaultdict(list)
    for known in knowledge.values():
        parts = [part for part in known.parts if part.source < len(rules.rules)]
        for linked_parts in linked(parts, lambda part: conditions_in(part.constraint)):
            group = _Group(known, linked_parts)
            for source in group.said:
                groups[source].append(group)
    findings, dropped, limits = [], set[int](), Limits(WORK)
    for source in reversed(range(len(rules.rules))):
        because: set[int] = set()
        try:
            for group in groups[source]:
                if (implying := group.implying(source, dropped, limits)) is None:
                    break
                because.update(implying)
            else:
                dropped.add(source)
                findings.append(_redundant(rules, source, because))
        except OutOfWork:
            message = f"the first {source + 1:,} rules are too entangled to check for redundancy"
            findings.append(Finding("not-checked", message))
            break
    return findings[::-1]


def _redundant(rules: RuleBase, source: int, because: set[int]) -> Finding:
    rule = rules.rules[source]
    why = "follows from other rules" if because else "holds whatever the conditions are"
    hint = "Deleting it changes no result."
    clash = clash_of(rules, because)
    return Finding("redundant-rule", f"`{rule.text}` {why}", hint, rule.span, clash=clash)


def idle(rules: RuleBase, knowledge: Mapping[str, Knowledge]) -> Iterator[Finding]:
    mentioned = {
        leaf.condition
        for rule in rules.rules
        for formula in (rule.premise, rule.conclusion)
        if formula
        for leaf in leaves(formula)
        if isinstance(leaf, Statement)
    }
    # What each scenario says of a condition, by the rules alone: an assumption may be withdrawn.
    views = defaultdict(list)
    for known in knowledge.values():
        bare = known
        if rules.facts:
            parts = [part for part in known.parts if part.source < len(rules.rules)]
            bare = Knowledge(rules, known.all_values, parts)
        clusters = {name: cluster for cluster in bare.clusters for name in conditions_in(cluster)}
        for name, view in {**bare.narrowed, **clusters}.items():
            views[name].append(view)
    for name, condition in rules.conditions.items():
        seen = views[name]
        if name not in mentioned:
            code, message = "unused-condition", f"no rule mentions `{name}`"
        elif len(knowledge) > 1 and len(seen) in (0, len(knowledge)) and len(set(seen)) <= 1:
            code, message = "idle-condition", f"every scenario says the same of `{name}`"
        else:
            continue
        hint = "It is in no minimal distinguishing set."
        yield Finding(code, message, hint, condition.span, condition=name)
