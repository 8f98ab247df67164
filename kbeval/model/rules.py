"""A rule base, with includes and overrides merged and every name resolved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from kbeval.model.formulas import BOOLEAN, Formula, Not, Or, Scenario, Statement, Value, rewritten
from kbeval.model.roles import Derived, Role, Source, aim_of, resolved
from kbeval.model.shaping import Shaping, Unnest
from kbeval.model.spans import Span
from kbeval.model.specs import Amount, TesterSpec

# Roles and settings that `judge` reads in any rule base.
COMMON_ROLES = ("user", "list", "time")
COMMON_SETTINGS = ("missing_outcome",)

Argument = tuple[Role, ...] | Amount | str | None


def absence(cause: str) -> str:
    return f"not {cause}"


@dataclass(frozen=True, slots=True)
class Call:
    """A tester with an argument for each of its parameters, defaults and settings filled in.

    A parameter that is filled from the log has a tuple of roles, which may be empty. A bracketed
    expression is a role that is named by its text.
    """

    tester: TesterSpec
    arguments: Mapping[str, Argument]
    where: Derived | None = None
    settings: Mapping[str, str] = field(default_factory=dict)  # parameter -> the setting it reads


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    values: tuple[Value, ...] = BOOLEAN
    call: Call | None = None  # without one it is an assumption, or is measured elsewhere
    cost: float = 1.0
    description: str = ""
    span: Span | None = None
    module: str = ""  # the outermost one that it lies in; its name then starts with that and a dot
    verdict: bool = False  # whether it is a module's scenario, or one of its causes
    shipped: bool = False  # whether a rule base that comes with kbeval declares it


@dataclass(frozen=True, slots=True)
class Rule:
    premise: Formula | None  # None for `always`
    conclusion: Formula
    text: str = ""  # on one line, without comments
    span: Span | None = None
    module: str = ""  # the outermost one that it lies in

    @property
    def formula(self) -> Formula:
        if self.premise is None:
            return self.conclusion
        return Or((Not(self.premise), self.conclusion))

    def with_leaves(self, leaf: Callable[[Statement | Scenario], Formula]) -> "Rule":
        premise = self.premise and rewritten(self.premise, leaf)
        return replace(self, premise=premise, conclusion=rewritten(self.conclusion, leaf))


@dataclass(frozen=True, slots=True)
class Given:
    """The values that the user's assumptions, or what someone looked up, leave a condition."""

    condition: str
    values: tuple[Value, ...]
    span: Span | None = None
    aim: int = field(default=0, compare=False)  # see `aim_of`

    def __str__(self) -> str:
        first, *others = self.values
        return " or ".join([str(Statement(self.condition, first)), *map(str, others)])


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: Amount | str | None  # None where the rule base only declares it
    description: str = ""
    span: Span | None = None
    aim: int = field(default=0, compare=False)  # see `aim_of`


@dataclass(frozen=True, slots=True)
class RuleBase:
    name: str
    scenarios: tuple[str, ...]
    conditions: Mapping[str, Condition]
    rules: tuple[Rule, ...]
    givens: Mapping[str, Given] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)  # declared, used, or common and bound
    settings: Mapping[str, Setting] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)  # a scenario in a plain sentence
    caveats: tuple[str, ...] = ()  # printed with every verdict
    effect: tuple[str, ...] = ()  # the conditions that may carry the main number, best first
    # A shipped condition's name -> what it is called here, where another file has taken that name.
    qualified: Mapping[str, str] = field(default_factory=dict)
    rows: Derived | None = None  # which rows of the log are judged
    unnest: Unnest | None = None
    exclusive: bool = True  # otherwise the scenarios are causes, of which any number may hold
    observed: Mapping[str, Given] = field(default_factory=dict)  # looked up; may name a cause
    # Each in its own names. Its conditions, rules and facts are also above, with its prefix.
    modules: Mapping[str, "RuleBase"] = field(default_factory=dict)
    included_at: Span | None = None  # if it is a module

    @property
    def causes(self) -> tuple[str, ...]:
        return () if self.exclusive else self.scenarios

    @property
    def answers(self) -> tuple[str, ...]:
        """What evidence can rule out: each scenario, or each cause and its absence."""
        if self.exclusive:
            return self.scenarios
        return tuple(answer for cause in self.causes for answer in (cause, absence(cause)))

    @property
    def calls(self) -> list[Call]:
        """Without those of its modules."""
        return [each.call for each in self.conditions.values() if each.call and not each.module]

    @property
    def sources(self) -> list[Source]:
        """All that those calls read of a log by a `column` line, a pattern or an expression."""
        filled = (a for call in self.calls for a in call.arguments.values() if isinstance(a, tuple))
        bound = [source for roles in filled for role in roles for source in role.sources]
        return [*bound, *(call.where for call in self.calls if call.where)]

    @property
    def assumable(self) -> dict[str, Condition]:
        """The conditions whose value only the user can supply."""
        return {
            name: each for name, each in self.conditions.items() if not (each.call or each.verdict)
        }

    @property
    def facts(self) -> tuple[Given, ...]:
        """What is known before any log is read: the assumptions, then the observations."""
        return *self.givens.values(), *self.observed.values()

    def module(self, name: str) -> "RuleBase":
        """With what is assumed and observed of it here."""
        inner = self.modules[name]

        def own(facts: Mapping[str, Given]) -> dict[str, Given]:
            found = ((local, facts.get(f"{name}.{local}")) for local in inner.conditions)
            return {local: replace(fact, condition=local) for local, fact in found if fact}

        return replace(inner, givens=own(self.givens), observed=own(self.observed))

    def home(self, condition: str) -> "RuleBase":
        """The rule base whose roles and settings a condition reads."""
        if module := self.conditions[condition].module:
            return self.module(module).home(condition.removeprefix(f"{module}."))
        return self

    def path(self, condition: str) -> str:
        """Of the module that a condition lies in, as in "guard.latency"."""
        if module := self.conditions[condition].module:
            inner = self.modules[module].path(condition.removeprefix(f"{module}."))
            return f"{module}.{inner}" if inner else module
        return ""

    def aim(self, written: str, condition: str) -> int:
        """Of a fact that reaches the condition by that name."""
        path = self.path(condition) if condition in self.conditions else ""  # a cause has none
        return aim_of(written, condition.removeprefix(f"{path}."))

    def reach(self, name: str) -> list[str]:
        """The conditions that a fact about this name is about: that of each module which has it.

        A condition of this rule base's own takes along only those from the same line.
        """
        head, dot, rest = name.partition(".")
        asked = {head: rest} if dot and head in self.modules else dict.fromkeys(self.modules, name)
        inner = [f"{m}.{n}" for m, local in asked.items() for n in self.modules[m].reach(local)]
        if own := self.conditions.get(name):
            return [name, *(n for n in inner if n != name and self.conditions[n].span == own.span)]
        return inner

    def shaping(self) -> Shaping:
        return Shaping(self.rows and resolved(self.roles, self.rows), self.unnest, self.roles)


@dataclass(frozen=True, slots=True)
class Clash:
    """Rules, assumptions and findings that cannot all hold, and none of which can be spared."""

    rules: tuple[Rule, ...]
    givens: tuple[Given, ...] = ()
    findings: tuple[str, ...] = ()  # the conditions whose evidence takes part
    observed: tuple[Given, ...] = ()

    def to_dict(self) -> dict[str, object]:
        return {
            "rules": [
                {"rule": rule.text, **(rule.span.to_dict() if rule.span else {})}
                for rule in self.rules
            ],
            "assumptions": [str(given) for given in self.givens],
            "conditions": list(self.findings),
            **({"observed": [str(fact) for fact in self.observed]} if self.observed else {}),
        }
