"""Which models a comparison runs, and what they are called."""

from collections.abc import Sequence

from kbeval.comparing.recommenders import RECOMMENDERS
from kbeval.model.errors import error, suggest

# The others take minutes on a large catalogue or log.
QUICK = ("CategoryTP", "TotalTP", "MC", "ICF-U2I")


def built_ins(asked: str | Sequence[str] | None) -> list[str]:
    """In the paper's order. `all` stands for the seven, and `none` for no built-in."""
    if asked is None:
        return list(QUICK)
    known = {"all": list(RECOMMENDERS), "none": []} | {n.casefold(): [n] for n in RECOMMENDERS}
    chosen = set()
    for word in map(str.strip, asked.split(",") if isinstance(asked, str) else asked):
        if word.casefold() not in known:
            hint = suggest(word, [*RECOMMENDERS, "all", "none"], "The choices are")
            raise error("unknown-model", f"there is no built-in model `{word}`", hint=hint)
        chosen.update(known[word.casefold()])
    return [name for name in RECOMMENDERS if name in chosen]


def check_names(built_in: Sequence[str], own: Sequence[str]) -> None:
    """Two models with one name would share a key in the result."""
    taken = {
        f"{name}{training}".casefold(): "a built-in model"
        for name in built_in
        for training in ("", "/train-sel")
    }
    for name in own:
        if holder := taken.get(name.casefold()):
            hint = "A file's stem names its model. Rename the file."
            raise error("model-name-clash", f"the name `{name}` is taken by {holder}", hint=hint)
        taken[name.casefold()] = "another file"
    if not taken:
        hint = "Pick some with --models, or pass your own with --recommendations."
        raise error("no-models", "there is no model to score", hint=hint)
