"""The text of `check`."""

from collections import Counter
from collections.abc import Iterator

from kbeval.logic.checkup import Checkup, Finding
from kbeval.model.errors import Problem
from kbeval.model.formulas import Statement
from kbeval.model.text import count
from kbeval.report.citing import cited

MOST_OF_A_KIND = 20


def lines(checkup: Checkup) -> Iterator[str]:
    severities = Counter(finding.severity for finding in checkup.findings)
    state = "consistent and adequate" if checkup.adequate else "consistent, but not adequate"
    tally = f"{count(severities['fault'], 'fault')}, {count(severities['note'], 'note')}"
    yield f"{checkup.name} is {state if checkup.consistent else 'not consistent'}: {tally}."
    seen: Counter[str] = Counter()
    for finding in checkup.findings:
        seen[finding.code] += 1
        if seen[finding.code] <= MOST_OF_A_KIND:
            yield ""
            yield from _finding(finding)
    for code, number in seen.items():
        if number > MOST_OF_A_KIND:
            yield ""
            yield f"{number - MOST_OF_A_KIND:,} more of [{code}] are in --format json."


def _finding(finding: Finding) -> Iterator[str]:
    details = list(cited(finding.clash)) if finding.clash else []
    if finding.code == "redundant-rule":
        details = [f"from: {line}" for line in details]
    if finding.witness:
        world = ", ".join(str(Statement(*pair)) for pair in finding.witness.items())
        details.append(f"This fits both `{finding.scenario}` and `{finding.rivals[0]}`: {world}")
    problem = Problem(finding.code, finding.message, finding.span, "" if details else finding.hint)
    yield from problem.describe(finding.severity).split("\n")
    if details:
        yield from (f"  {line}" for line in [*details, finding.hint])
