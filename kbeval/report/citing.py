"""The rules behind a finding, quoted. Light, since `solve` and `check` print them too."""

from collections.abc import Iterator

from kbeval.model.rules import Clash


def cited(clash: Clash) -> Iterator[str]:
    """A line for each rule, assumption and observed fact, with its place."""
    said = [(rule.text, rule.span) for rule in clash.rules]
    said += [(f"given {given}", given.span) for given in clash.givens]
    said += [(f"observed: {fact}", None) for fact in clash.observed]
    return (f"{text}  ({span})" if span else text for text, span in said)
