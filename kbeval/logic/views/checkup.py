"""The text of `check`."""

from collections import Counter
from collections.abc import Iterator

from kbeval.logic.checkup import Checkup, Finding
from kbeval.logic.trial import Trial
from kbeval.model.errors import Problem
from kbeval.model.formulas import Statement
from kbeval.model.text import count, join
from kbeval.report.citing import cited
from kbeval.report.paragraphs import wrapped

MOST_OF_A_KIND = 20

_MOST_WITNESSED = 12  # conditions; a note leaves a longer witness to the JSON


def lines(checkup: Checkup, summary: str = "") -> Iterator[str]:
    severities = Counter(finding.severity for finding in checkup.findings)
    state = "consistent and adequate" if checkup.adequate else "consistent, but not adequate"
    if checkup.consistent and any(found.code == "refuted-rule" for found in checkup.findings):
        state += ", but the cases refute it" if checkup.adequate else ", and the cases refute it"
    tally = f"{count(severities['fault'], 'fault')}, {count(severities['note'], 'note')}"
    yield f"{checkup.name} is {state if checkup.consistent else 'not consistent'}: {tally}."
    yield from wrapped(summary)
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


def trial_lines(trial: Trial) -> Iterator[str]:
    cases = trial.cases
    others = [
        (cases.undecided, "leave {:,} undecided"),
        (cases.wrong, "rule out the truth in {:,}"),
        (cases.contradicted, "find that nothing fits {:,}"),
    ]
    said = [f"decide {cases.decided:,} rightly", *(w.format(n) for n, w in others if n)]
    summary = f"Of {count(cases.total, 'case')}, the rules would {join(said)}."
    if cases.untested_rules:
        summary += f" No case tests {count(cases.untested_rules, 'rule')}."
    else:
        summary += " Every rule was tested."
    if cases.left_out:
        summary += f" Left out {count(cases.left_out, 'row')} with no scenario."
    return lines(trial, summary)


def _finding(finding: Finding) -> Iterator[str]:
    details = list(cited(finding.clash)) if finding.clash else []
    if finding.code == "redundant-rule":
        details = [f"from: {line}" for line in details]
    if finding.code == "refuted-rule" and len(details) == 1:
        details = []  # the message and the quoted line are that rule already
    if finding.witness and (finding.severity == "fault" or len(finding.witness) <= _MOST_WITNESSED):
        world = ", ".join(str(Statement(*pair)) for pair in finding.witness.items())
        details.append(f"This fits both `{finding.scenario}` and `{finding.rivals[0]}`: {world}")
    problem = Problem(finding.code, finding.message, finding.span, "" if details else finding.hint)
    yield from problem.describe(finding.severity).split("\n")
    if details:
        yield from (f"  {line}" for line in [*details, finding.hint])
