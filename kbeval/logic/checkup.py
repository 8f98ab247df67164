"""The result of `check`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kbeval.model.formulas import Value
from kbeval.model.rules import Clash
from kbeval.model.spans import Span
from kbeval.report.results import Result

# Every finding's name, gravest first. A fault makes `check` exit with 1, and a note does not.
SEVERITIES = {
    "bad-argument": "fault",
    "inconsistent": "fault",
    "inadequate": "fault",
    "refuted-rule": "fault",
    "never-present": "note",
    "never-absent": "note",
    "inseparable": "note",
    "redundant-rule": "note",
    "unused-condition": "note",
    "idle-condition": "note",
    "not-checked": "note",
    "unmet-assumption": "note",
    "untested-rule": "note",
    "unused-column": "note",
}


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    message: str
    hint: str = ""
    span: Span | None = None
    scenario: str | None = None
    rivals: tuple[str, ...] = ()  # that between them fit whatever the scenario does
    witness: Mapping[str, Value] | None = None  # fits the scenario and the first rival
    condition: str | None = None
    clash: Clash | None = None  # the rules that clash, or that imply a redundant one

    @property
    def severity(self) -> str:
        return SEVERITIES[self.code]

    def to_dict(self) -> dict[str, object]:
        known = {
            "scenario": self.scenario,
            "rival": self.rivals[0] if self.rivals else None,
            "rivals": list(self.rivals) or None,
            "witness": self.witness,
            "condition": self.condition,
            "because": self.clash.to_dict() if self.clash else None,
        }
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "hint": self.hint,
            **(self.span.to_dict() if self.span else {}),
            **{key: value for key, value in known.items() if value is not None},
        }


@dataclass(frozen=True, slots=True, repr=False)
class Checkup(Result):
    name: str
    findings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        return not any(finding.severity == "fault" for finding in self.findings)

    @property
    def consistent(self) -> bool:
        return not any(finding.code == "inconsistent" for finding in self.findings)

    @property
    def adequate(self) -> bool:
        gaps = ("inadequate", "never-present")
        return self.consistent and not any(found.code in gaps for found in self.findings)

    def text_view(self) -> Iterator[str]:
        from kbeval.logic.views.checkup import lines

        return lines(self)

    def to_dict(self) -> dict[str, Any]:
        answers = {"ok": self.ok, "consistent": self.consistent, "adequate": self.adequate}
        return {"rules": self.name, **answers, "findings": self.to_rows()}

    def to_rows(self) -> list[dict[str, Any]]:
        return [finding.to_dict() for finding in self.findings]
