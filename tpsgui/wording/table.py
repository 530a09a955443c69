"""A table as words. The window, the terminal and every report set the same one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "warning", "danger", "muted", "text"]
"""One of the theme's colours. A cell that has one is set in bold, unless it is muted."""
Tick = Literal["pass", "fail", "undecided"]
TICKS: dict[Tick, tuple[str, Tone]] = {
    "pass": ("✓", "good"),
    "fail": ("✗", "danger"),
    "undecided": ("?", "warning"),
}


@dataclass(frozen=True)
class Link:
    """The requests behind a figure."""

    title: str
    requests: list[list[int]]
    """For each run, request numbers from 1."""
    explanation: str = ""
    are_pairs: bool = False
    """Each is best seen beside the answer that it was held against."""


@dataclass(frozen=True)
class TableCell:
    text: str
    note: str = ""
    """Set small beneath it, such as a figure's range."""
    tone: Tone | None = None
    tick: Tick | None = None
    link: Link | None = None
    lane: int | None = None
    """The lane that it names."""

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


@dataclass(frozen=True)
class Heading:
    text: str
    note: str = ""
    is_figure: bool = False
    """Its column is aligned to the right."""

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


@dataclass(frozen=True)
class Table:
    key: str
    """By which a page picks and places it. A table of percentiles has its metric's."""
    title: str
    headings: list[Heading]
    rows: list[list[TableCell]]
    note: str = ""

    @classmethod
    def of(
        cls,
        key: str,
        title: str,
        headings: Iterable[str | Heading],
        rows: Iterable[Sequence[str | TableCell]],
        note: str = "",
    ) -> "Table":
        """A heading that starts with ">" is of figures."""

        def heading(text: str) -> Heading:
            return Heading(text.removeprefix(">"), is_figure=text.startswith(">"))

        return cls(
            key,
            title,
            [heading(each) if isinstance(each, str) else each for each in headings],
            [[TableCell(each) if isinstance(each, str) else each for each in row] for row in rows],
            note,
        )

    @property
    def texts(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in self.rows]
