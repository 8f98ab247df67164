"""The verdict's main number, and the sentences that say it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from kbeval.judging.case import Case
from kbeval.judging.reliance import in_play
from kbeval.judging.verdict import Effect, Judgement
from kbeval.model.rules import absence
from kbeval.testers.base.claims import Days, Plain, Size, Standing
from kbeval.testers.base.measurement import Measurement

_MOST_SAID = 3


def headline(case: Case) -> Effect | None:
    """From the first condition of the `effect` line that the verdict may use."""
    for name in case.rules.effect:
        if name in case.measurements and in_play(*case.home(name)):
            found = case.measurements[name].headline or case.measurements[name]
            read = found.read(case.alphas[name], case.sequential)
            assert read.estimate is not None and read.interval
            shares = read.relative, read.relative_interval
            return Effect(name, found.metric or name, read.estimate, read.interval, *shares)
    return None


def leading(case: Case, found: Judgement) -> list[str]:
    """The conditions whose numbers answer the question, the weightiest first."""
    if found.status == "contradicted":
        return []
    uses = Counter(
        name
        for answer, clash in found.ruled_out.items()
        if not found.causes or answer in map(absence, found.shown)
        for name in clash.findings
    )
    own = [name for name in found.own_conditions if name in case.measurements]
    deciding = [name for name, _ in uses.most_common() if name in own and _says_more(case, name)]
    numbers = [name for name in own if not found.conditions[name].guard]
    if found.effect and found.effect.condition in own:
        main = found.effect.condition
        deciding = [main] if len(found.conditions[main].values) == 1 else [*deciding, main]
    elif not deciding and not found.modules:
        # Rule bases go from the rough to the exact, so the last number is the nearest to an answer.
        usable = next((name for name in reversed(numbers) if in_play(case, name)), None)
        designs = [name for name in case.rules.effect if name in numbers]
        deciding = [usable] if usable else (designs or numbers[::-1])[:1]
    names = list(dict.fromkeys([*deciding, *_of_modules(case, found, uses)]))[:_MOST_SAID]
    return list(dict.fromkeys([*names, found.effect.condition])) if found.effect else names


def _of_modules(case: Case, found: Judgement, used: Iterable[str]) -> Iterator[str]:
    """Of those that decided. Where none did, the undecided ones come first."""
    deciding = {name.partition(".")[0] for name in used}
    chosen = [name for name in found.modules if name in deciding] or sorted(
        found.modules, key=lambda name: found.modules[name].status == "decided"
    )
    for name in chosen:
        yield from (f"{name}.{each}" for each in leading(case.modules[name], found.modules[name]))


def _says_more(case: Case, name: str) -> bool:
    """Whether it is a finding, and not a check that only let one count."""
    return case.measurements[name].alpha is None or (
        bool(case.rules.causes) and case.found[name] == (True,)
    )


def sentences(case: Case, names: Iterable[str], days: Days | None) -> tuple[str, ...]:
    """`days` are those of the rows that were judged."""
    said = (text for name in names for text in _said(*case.home(name), days))
    return tuple(dict.fromkeys(filter(None, said)))


def _said(case: Case, name: str, days: Days | None) -> Iterator[str]:
    measured, alpha = case.measurements[name], case.alphas[name]
    found = measured.headline or measured
    read, claim = found.read(alpha, case.sequential), found.claim
    yield claim.preface if claim else ""
    if read.estimate is None or read.interval is None:
        yield read.summary
        return
    if claim is None:
        yield read.summary
        claim, days = Plain(f"`{name}` is measured at"), None
    elif claim.neutral and name not in case.rules.effect:
        claim = claim.neutral
    if read.relative is not None and read.relative_interval:
        size = Size(read.relative, *read.relative_interval, is_share=True)
    else:
        size = Size(read.estimate, *read.interval, is_share=False)
    call = case.rules.conditions[name].call
    standing = _standing(measured, alpha, case.sequential) if in_play(case, name) else "withheld"
    if standing in ("plain", "small") and case.rules.exclusive and len(case.possible) > 1:
        standing = "partial"
    yield claim.sentence(size, standing, None if call and call.where else days)


def _standing(found: Measurement, alpha: float, sequential: bool) -> Standing:
    left = found.possible(alpha, sequential)[0]
    low, high = found.interval(alpha, sequential)
    if left != found.reached(low, high):
        return "doubted"
    if found.headline or low > found.margin or high < -found.margin:
        return "plain"  # the margin of a measurement says nothing of its headline's size
    return "small" if -found.margin <= low and high <= found.margin else "perhaps small"
