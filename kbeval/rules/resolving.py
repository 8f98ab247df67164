"""Turns the parsed statements of a file and its includes into one rule base."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from kbeval.model.errors import KbevalError, suggest
from kbeval.model.formulas import BOOLEAN, Value
from kbeval.model.roles import Role
from kbeval.model.rules import Call, Condition, Given, Rule, RuleBase, Setting
from kbeval.model.spans import Span
from kbeval.model.specs import Amount, TesterSpec
from kbeval.rules import syntax
from kbeval.rules.assignments import bind
from kbeval.rules.calls import read_call, roles_of
from kbeval.rules.facts import prevailing
from kbeval.rules.files import File, Files
from kbeval.rules.likeness import spell_out
from kbeval.rules.merging import Entry, T, merge
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.modules import attach
from kbeval.rules.names import Names
from kbeval.rules.problems import Problems
from kbeval.rules.syntax import Token
from kbeval.rules.values import amount, setting_value, source
from kbeval.rules.yielding import yield_names


class Resolver:
    def __init__(self, files: Files, testers: Mapping[str, TesterSpec], problems: Problems) -> None:
        self._files = files
        self._testers = testers
        self._problems = problems
        self._declared: dict[str, Token] = {}  # scenarios and conditions share their names

    def rule_base(self, file: str, included_at: Span | None = None) -> RuleBase:
        spell_out(self._files.all(), self._testers, self._problems)
        qualified = yield_names(self._files.all(), self._testers)
        causes = self._causes()
        meanings = causes or self._scenarios(file, included_at)
        values = merge(self._setting_values(), self._problems)
        settings = self._settings()
        inner = self._modules()
        conditions = {condition.name: condition for condition in self._conditions(settings)}
        calls = [condition.call for condition in conditions.values() if condition.call]
        inner = replace(inner, conditions={**inner.conditions, **conditions})
        names = Names(meanings, inner, self._problems)
        caveats = (*inner.caveats, *(s.text for *_, s in self._files.each(syntax.CaveatLine)))
        rules = RuleBase(
            name=Path(file).stem,
            scenarios=tuple(meanings),
            exclusive=not causes,
            conditions=inner.conditions,
            rules=(*inner.rules, *self._rules(names)),
            givens={**inner.givens, **prevailing(self._givens(names, inner), inner.givens)},
            modules=inner.modules,
            roles=self._roles(calls),
            settings=self._in_use(settings, calls),
            meanings={name: meaning for name, meaning in meanings.items() if meaning},
            caveats=tuple(dict.fromkeys(caveats)),
            effect=self._effect(names),
            qualified=qualified,
            rows=self._only("rows where", syntax.RowsLine),
            unnest=self._only("unnest", syntax.UnnestLine),
        )
        columns = (
            Entry(file, name.value, tuple(dict.fromkeys(map(source, items))), name.span)
            for file, _, (name, items) in self._files.each(syntax.ColumnLine)
        )
        return bind(
            rules,
            {name: (e.value, e.span) for name, e in merge(columns, self._problems).items()},
            {name: (entry.value, entry.span) for name, entry in values.items()},
            self._problems,
        )

    def _modules(self) -> RuleBase:
        """All that the modules bring, in a rule base with nothing of its own."""
        whole = RuleBase("", (), {}, ())
        for name, files, file in self._files.modules:
            if self._declare(name):
                span = name.line.whole
                module = Resolver(files, self._testers, self._problems).rule_base(file.name, span)
                whole = attach(whole, name.value, module, span)
                added = (n for n in whole.conditions if n.startswith(f"{name.value}."))
                for condition in added:
                    self._declare(name._replace(value=condition))
        return whole

    def _only(self, keyword: str, kind: type[tuple[T]]) -> T | None:
        """What the one line of its kind says. An including file's wins."""
        lines = self._files.each(kind)
        entries = (Entry(file, keyword, said, line.whole) for file, line, (said,) in lines)
        winner = merge(entries, self._problems).get(keyword)
        return winner.value if winner else None

    def _causes(self) -> dict[str, str]:
        """Each with its meaning. None excludes another, so the lines of all files add up."""
        listed = [each for *_, (line,) in self._files.each(syntax.CausesLine) for each in line]
        rival = next(self._files.each(syntax.ScenariosLine), None)
        if listed and rival:
            first = rival[1].whole
            self._problems.add(refusal("causes-and-scenarios", listed[0][0].span, first=first))
            self._problems.excused.update(name.value for name, _ in listed)
            return {}
        return {name.value: meaning for name, meaning in listed if self._declare(name)}

    def _scenarios(self, file: str, included_at: Span | None) -> dict[str, str]:
        """Each with its meaning. One file's lines add up; another file may only list them again."""
        by_file: dict[File, list[tuple[Token, str]]] = {}
        for declaring, _, (listed,) in self._files.each(syntax.ScenariosLine):
            by_file.setdefault(declaring, []).extend(listed)
        if not by_file:
            self._problems.raise_any()  # a broken line may have been meant to declare them
            raise refusal("no-scenarios", included_at, file=file)
        original, *others = by_file.values()
        meanings = {name.value: meaning for name, meaning in original if self._declare(name)}
        first = original[0][0].span
        if len(original) == 1:
            self._problems.add(refusal("one-scenario", first))
        for listed in others:
            if (names := {name.value for name, _ in listed}) == meanings.keys():
                meanings |= {name.value: meaning for name, meaning in listed if meaning}
            else:
                span, known = listed[0][0].span, ", ".join(meanings)
                self._problems.add(refusal("other-scenarios", span, first=first, names=known))
                self._problems.excused.update(names)
        return meanings

    def _declare(self, name: Token) -> bool:
        first = self._declared.setdefault(name.value, name)
        if first is not name:
            fields = {"name": name.value, "what": "declared", "first": first.span}
            self._problems.add(refusal("duplicate", name.span, **fields))
        return first is name

    def _conditions(self, settings: Collection[str]) -> Iterator[Condition]:
        for file, line, (names, domain, description, price) in self._files.each(
            syntax.ConditionLine
        ):
            fresh = [name for name in names if self._declare(name)]
            try:
                if isinstance(domain, list):
                    call, values = None, _values(domain)
                else:
                    call = self._call(domain, settings)
                    values = call.tester.values
                cost = _cost(price)
            except KbevalError as error:
                self._problems.add(error)
                self._problems.excuse(line)
                continue
            for name in fresh:
                yield Condition(
                    name.value, values, call, cost, description, name.span, shipped=bool(file.base)
                )

    def _call(self, invocation: syntax.Invocation, settings: Collection[str]) -> Call:
        name = invocation.tester
        if name.value not in self._testers:
            hint = suggest(name.value, self._testers, "The testers are", most=MOST_LISTED)
            raise refusal("unknown-tester", name.span, name=name.value, hint=hint)
        before = len(self._problems.of_arguments)
        call = read_call(invocation, self._testers[name.value], settings, self._problems)
        if len(self._problems.of_arguments) > before:
            self._problems.excuse(name.line)
        return call

    def _rules(self, names: Names) -> Iterator[Rule]:
        for _, line, (premise, conclusion) in self._files.each(syntax.RuleLine):
            with self._problems:
                guard = None if premise is None else names.formula(premise)
                yield Rule(guard, names.formula(conclusion), line.text, line.whole)

    def _givens(self, names: Names, declared: RuleBase) -> Iterator[Given]:
        """One file's lines about a condition all hold. An including file's replace them.

        So do those that name it with a longer prefix.
        """
        found: dict[tuple[File, str, str], Entry[tuple[Value, ...]]] = {}
        for file, line, (claims,) in self._files.each(syntax.GivenLine):
            with self._problems:
                for said, given in (each for claim in claims for each in names.givens(claim)):
                    name, span = given.condition, given.span or line.whole
                    earlier = found.get((file, name, said))
                    left = tuple(v for v in given.values if not earlier or v in earlier.value)
                    if not left:
                        raise refusal("impossible-given", span, name=name)
                    found[file, name, said] = Entry(file, name, left, span)
        closest = {key[:2]: key for key in sorted(found, key=lambda key: len(key[2]))}
        kept = set(closest.values())
        winners = merge((entry for key, entry in found.items() if key in kept), self._problems)
        for name, entry in winners.items():
            *_, said = closest[entry.file, name]
            yield Given(name, entry.value, entry.span, declared.aim(said, name))

    def _effect(self, names: Names) -> tuple[str, ...]:
        """An including file's line wins. Unrelated files that disagree leave no headline.

        They are no `conflict`, since a file may include two shipped bases that each have a line.
        """
        entries = []
        for file, line, (listed,) in self._files.each(syntax.EffectLine):
            with self._problems:
                measured = tuple(each for name in listed for each in names.measured(name))
                entries.append(Entry(file, "effect", measured, line.whole))
        overridden = {included for entry in entries for included in entry.file.includes}
        lines = {
            merge((e for e in entries if e.file is file), self._problems)["effect"].value
            for file in dict.fromkeys(e.file for e in entries if e.file not in overridden)
        }
        return lines.pop() if len(lines) == 1 else ()

    def _roles(self, calls: list[Call]) -> dict[str, Role]:
        """An undeclared role is optional only where no call names it."""
        used: dict[str, Role] = {}
        for role in (role for call in calls for role in roles_of(call) if not role.sources):
            if role.name not in used or used[role.name].optional > role.optional:
                used[role.name] = role
        lines = list(self._files.each(syntax.RoleLine))
        described = {role.name.value: role.description for *_, role in lines if role.description}
        entries = (Entry(file, name.value, may, name.span) for file, _, (name, may, _) in lines)
        declared = {
            name: Role(name, (), entry.value, described.get(name, ""), entry.span, declared=True)
            for name, entry in merge(entries, self._problems).items()
        }
        return declared | {name: role for name, role in used.items() if name not in declared}

    def _setting_values(self) -> Iterator[Entry[Amount | str]]:
        for file, _, (name, value, _) in self._files.each(syntax.SetLine):
            if value:
                with self._problems:
                    span = name.line.span(name.start, value.end)
                    yield Entry(file, name.value, setting_value(value), span)

    def _settings(self) -> dict[str, Setting]:
        """Every name that a `set` line has, still without its value."""
        settings: dict[str, Setting] = {}
        for *_, (name, _, description) in self._files.each(syntax.SetLine):
            setting = settings.setdefault(name.value, Setting(name.value, None, span=name.span))
            if description:
                settings[name.value] = replace(setting, description=description)
        return settings

    def _in_use(self, settings: Mapping[str, Setting], calls: list[Call]) -> dict[str, Setting]:
        """Those that a tester reads, or that a line declares by a description or by no value."""
        lines = (line for *_, line in self._files.each(syntax.SetLine))
        kept = {line.name.value for line in lines if line.description or not line.value}
        kept.update(name for call in calls for name in call.settings.values())
        return {name: setting for name, setting in settings.items() if name in kept}


def _values(tokens: list[Token]) -> tuple[Value, ...]:
    if not tokens or sorted(token.value.lower() for token in tokens) == ["false", "true"]:
        return BOOLEAN
    seen: dict[str, Token] = {}
    for token in tokens:
        fraction = token.type == "NUMBER" and not token.value.lstrip("-").isdigit()
        if fraction or len(tokens) == 1:
            raise refusal("bad-values", token.span)
        if (first := seen.setdefault(token.value, token)) is not token:
            raise refusal(
                "duplicate", token.span, name=token.value, what="a value", first=first.span
            )
    return tuple(seen)


def _cost(token: Token | None) -> float:
    if token is None:
        return 1.0
    if token.type != "NUMBER" or (cost := amount(token)).value < 0 or cost.percent:
        raise refusal("bad-cost", token.span)
    return cost.value
