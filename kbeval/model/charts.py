"""What a report can draw, as aggregates. No chart holds a row of the log."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    x: tuple[float, ...] | tuple[str, ...]  # text is ISO dates or labels
    y: tuple[float, ...]
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    style: Literal["line", "points", "reference"] = "line"


@dataclass(frozen=True, slots=True)
class Mark:
    """An upright line, such as the day of a launch."""

    x: float | str  # of the kind that the series have
    label: str = ""


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]  # a few hundred points at most
    caption: str = ""
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True, slots=True)
class Node:
    test: str  # what leads here from the parent, such as "position <= 1"
    share: float  # of the rows
    rate: float  # of the outcome, under balanced priors
    children: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Tree:
    title: str
    root: Node
    caption: str = ""


Chart = Plot | Tree
