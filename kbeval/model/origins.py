"""Where a click came from, as a log's `source` column words it."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from kbeval.model.errors import error
from kbeval.model.text import join, shortened

# In items or steps. A crawler's visit would outweigh every shopper's, and its pairs of items grow
# with the square of its length.
LONGEST_VISIT = 1_000


class Origin(IntEnum):
    SPONTANEOUS = 0
    LINK = 1
    LIST = 2


_WORDS = {
    Origin.SPONTANEOUS: "spontaneous start search direct organic",
    Origin.LINK: "link promoted promotion sponsored ad",
    Origin.LIST: "list recommendation recommended recommender rec shown",
}
_USUAL = {word: origin for origin, words in _WORDS.items() for word in words.split()}
_QUOTED = 8


def classify(
    labels: Iterable[str], links: Sequence[str], lists: Sequence[str], how_to_name: str
) -> dict[str, Origin]:
    """The origin of each label. Once the user names any, the unknown ones are spontaneous.

    Until then an unknown label is refused: `widget_3` read as spontaneous would pass for a cure.
    """
    folded = {label: label.strip().casefold() for label in labels}
    named = {word.strip().casefold(): Origin.LINK for word in links}
    named |= {word.strip().casefold(): Origin.LIST for word in lists}
    known = {"": Origin.SPONTANEOUS, **_USUAL, **named}
    if absent := named.keys() - folded.values():
        hint = f"The sources are {_some(folded)}."
        raise error("unknown-source", f"no click has the source {_some(absent)}", hint=hint)
    unknown = [label for label, word in folded.items() if word not in known]
    if unknown and not named:
        message = (
            f"can't tell whether a link or the live list is behind the source {_some(unknown)}"
        )
        hint = f"Name their sources with {how_to_name}; the others then count as spontaneous."
        raise error("unknown-source", message, hint=hint)
    return {label: known.get(word, Origin.SPONTANEOUS) for label, word in folded.items()}


def _some(labels: Iterable[str]) -> str:
    quoted = [f"`{label}`" for label in sorted(labels)]
    return shortened(quoted, _QUOTED) if len(quoted) > _QUOTED else join(quoted)
