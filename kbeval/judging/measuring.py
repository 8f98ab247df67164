"""Runs a rule base's testers on a log."""

from collections.abc import Callable, Mapping

from kbeval.data.log import Log
from kbeval.judging.binding import Binder, as_keywords, roles_of
from kbeval.model.errors import KbevalError, error
from kbeval.model.rules import Call, RuleBase
from kbeval.model.specs import load_code
from kbeval.model.text import join
from kbeval.testers.measurement import Measurement, Unmeasurable

Readings = Mapping[str, Measurement | Unmeasurable]


class Measurer:
    def __init__(self, rules: RuleBase, progress: Callable[[str], None]) -> None:
        self.binder = Binder(rules)
        self.calls = {name: c.call for name, c in rules.conditions.items() if c.call}
        self._progress = progress

    def variants(self, log: Log) -> list[dict[str, str]]:
        """The words, such as arms, that a tester wants judged one at a time. At least `[{}]`."""
        for call in self.calls.values():
            each = call.tester.each
            if each is None or call.arguments.get(each.parameter) is not None:
                continue
            try:
                words = load_code(each.code)(log, **self._keywords(call, log, {}))
            except Unmeasurable:
                continue
            if words:
                return [{each.parameter: word} for word in words]
        return [{}]

    def measure(self, log: Log, variant: Mapping[str, str], part: str = "") -> Readings:
        """`part` names a segment or period. What is wrong with one alone does not end the run."""
        filtered: dict[str, Log] = {}
        readings: dict[str, Measurement | Unmeasurable] = {}
        for name, call in self.calls.items():
            self._progress(f"Measuring {name}" + (f" for {part}" if part else ""))
            rows = log
            if call.where:
                (keep,) = log.fields(self.binder.filter_need(call.where))
                rows = filtered.setdefault(call.where.text, log.where(keep.col == 1))
            try:
                readings[name] = self._run(call, rows, variant)
            except Unmeasurable as why:
                readings[name] = why.with_traceback(None)  # its frames hold the sample
            except KbevalError as fault:
                if not part:
                    raise
                readings[name] = Unmeasurable(fault.problems[0].message)
        return readings

    def _run(self, call: Call, log: Log, variant: Mapping[str, str]) -> Measurement:
        keywords = self._keywords(call, log, variant)
        if call.where and not log.rows:
            raise Unmeasurable(f"no row has {call.where.text}")
        found = load_code(call.tester.code)(log, **keywords)
        if not isinstance(found, Measurement) or not set(found.values) <= set(call.tester.values):
            raise error(
                "broken-tester",
                f"`{call.tester.name}` must return a Measurement with the values that it declares",
            )
        return found

    def _keywords(self, call: Call, log: Log, variant: Mapping[str, str]) -> dict[str, object]:
        arguments = self.binder.arguments(call, log)
        arguments |= {
            name: word for name, word in variant.items() if arguments.get(name, 0) is None
        }
        lacking = tuple(
            name
            for name, parameter in call.tester.parameters.items()
            if parameter.required and arguments[name] in (None, ())
        )
        if lacking:
            roles = [f"`{role.name}`" for name in lacking for role in roles_of(call, name)]
            reason = f"the log has no {join(roles, 'or')} column"
            raise Unmeasurable(reason if roles else f"`{lacking[0]}` is not set", lacks=lacking)
        return as_keywords(arguments)
