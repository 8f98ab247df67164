"""The rule bases that come with kbeval. Listing them loads no parser."""

import os
from importlib import import_module
from pathlib import Path


def shipped() -> dict[str, Path]:
    folder = Path(import_module("kbeval.rulebases").__path__[0])
    return {path.stem: path for path in rule_files(folder)}


def rule_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.kb")) if os.path.isdir(folder) else []
