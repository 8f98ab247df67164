"""What `init` prints: the draft itself."""

from kbeval.model.draft import Draft


def lines(result: Draft) -> list[str]:
    return result.text.splitlines()
