"""Text to rule base: read and parse the files, resolve their names, apply the overrides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from kbeval.model.errors import Problem
from kbeval.model.formulas import Value
from kbeval.model.garbage import uncollected
from kbeval.model.rules import RuleBase
from kbeval.model.specs import TesterSpec
from kbeval.rules.arguments import option, parse_setting, parse_sources
from kbeval.rules.assignments import bind
from kbeval.rules.facts import assumptions, observations
from kbeval.rules.files import Files
from kbeval.rules.problems import Problems
from kbeval.rules.resolving import Resolver

__all__ = ["Overrides", "load_rules", "override", "parse_rules"]


@dataclass(frozen=True)
class Overrides:
    """The command line's or the caller's `column`, `set` and `given`."""

    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    settings: Mapping[str, str | float] = field(default_factory=dict)
    givens: Mapping[str, Value] = field(default_factory=dict)
    observed: Mapping[str, Value] = field(default_factory=dict)


_NONE = Overrides()


@uncollected()
def load_rules(
    source: str | Path,
    testers: Mapping[str, TesterSpec],
    overrides: Overrides = _NONE,
    *,
    faults: list[Problem] | None = None,
) -> RuleBase:
    """`source` names a shipped rule base or a file.

    With `faults`, testers' bad arguments are added to it and not raised. The rule base can then be
    checked, but not judged.
    """
    problems = Problems()
    if faults is not None:
        problems.of_arguments = Problems()
    files = Files(problems)
    rules = _resolve(files, files.read(source).name, testers, overrides, problems)
    if faults is not None:
        faults += problems.of_arguments.in_order()
    return rules


@uncollected()
def parse_rules(
    text: str,
    testers: Mapping[str, TesterSpec] = MappingProxyType({}),
    overrides: Overrides = _NONE,
    *,
    file: str = "<rules>",
) -> RuleBase:
    problems = Problems()
    files = Files(problems)
    files.add(text.removeprefix("\ufeff"), file, Path(file).parent)
    return _resolve(files, file, testers, overrides, problems)


def override(rules: RuleBase, overrides: Overrides) -> RuleBase:
    if overrides == _NONE:
        return rules
    problems = Problems()
    columns, values = {}, {}
    for name, sources in overrides.columns.items():
        with problems:
            text = sources if isinstance(sources, str) else ",".join(map(str, sources))
            columns[name] = parse_sources(name, sources), option("-c", name, text)
    for name, value in overrides.settings.items():
        with problems:
            values[name] = parse_setting(name, value), option("--set", name, value)
    givens = assumptions(rules, overrides.givens, problems)
    observed = {**rules.observed, **observations(rules, overrides.observed, problems)}
    rules = bind(replace(rules, givens=givens, observed=observed), columns, values, problems)
    problems.raise_any()
    return rules


def _resolve(
    files: Files,
    file: str,
    testers: Mapping[str, TesterSpec],
    overrides: Overrides,
    problems: Problems,
) -> RuleBase:
    if not files.complete:
        problems.raise_any()  # every name that the missing file declares would be reported too
    rules = Resolver(files, testers, problems).rule_base(file)
    problems.raise_any()
    return override(rules, overrides)
