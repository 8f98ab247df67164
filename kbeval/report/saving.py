"""Writes a file so that it appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kbeval.model.errors import error


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Reports what the system refuses as a failure to write this path."""
    try:
        yield
    except OSError as cause:
        raise error("cannot-write", f"cannot write `{path}`: {cause.strerror or cause}") from cause


def scratch_folder(parent: str | Path) -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=parent, prefix=".kbeval-")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place unless the block fails."""
    with scratch_folder(target.parent) as folder:
        draft = Path(folder) / "draft"
        yield draft
        draft.replace(target)
