"""The result of `show`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kbeval.model.specs import TesterSpec
from kbeval.report.results import Result


@dataclass(frozen=True, slots=True, repr=False)
class Library(Result):
    """Shipped rule bases and available testers: all of them, or the one that was asked for."""

    rule_bases: Mapping[str, str] = field(default_factory=dict)  # name -> the file's text
    testers: tuple[TesterSpec, ...] = ()

    def question(self, name: str) -> str:
        """A shipped file opens with the question that it answers."""
        return self.rule_bases[name].partition("\n")[0].lstrip("# ")

    def text_view(self) -> Iterator[str]:
        from kbeval.cli.library_text import lines

        return lines(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule_bases": {
                name: {"question": self.question(name), "text": text}
                for name, text in self.rule_bases.items()
            },
            "testers": {spec.name: _tester(spec) for spec in self.testers},
        }

    def to_rows(self) -> list[dict[str, Any]]:
        rows = [("rule base", name, self.question(name)) for name in self.rule_bases]
        rows += [("tester", spec.name, spec.summary) for spec in self.testers]
        return [{"kind": kind, "name": name, "question": asks} for kind, name, asks in rows]


def _tester(spec: TesterSpec) -> dict[str, Any]:
    return {
        "question": spec.summary,
        "values": list(spec.values),
        "arguments": {
            name: {
                "kind": parameter.kind.value,
                "description": parameter.description,
                "required": parameter.required,
                "default": None if parameter.default is None else str(parameter.default),
                "choices": list(parameter.choices),
            }
            for name, parameter in spec.parameters.items()
        },
    }
