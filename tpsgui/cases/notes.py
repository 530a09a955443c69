"""What reading a file left out or did not carry over, counted in bounded memory."""

from collections import Counter
from typing import NamedTuple

from tpsgui.cases.rows import Omission
from tpsgui.text.phrases import counted

_MOST_SUBJECTS = 200
_MOST_NOTES = 30
_EXAMPLES_OF_EACH = 100


class LeftOutRow(NamedTuple):
    place: str
    """Such as "line 3"."""
    reason: str
    start: str
    """Of its text, which may hold secrets."""


class ReadingNotes:
    def __init__(self) -> None:
        self.place = ""
        """Of the row that is being read."""
        self.omissions = Counter[Omission]()
        self.examples: list[LeftOutRow] = []
        """The first rows of each omission."""
        self._counts = Counter[str]()
        self._first_places: dict[str, str] = {}

    def add(self, subject: str) -> None:
        if subject in self._counts or len(self._counts) < _MOST_SUBJECTS:
            self._counts[subject] += 1
            self._first_places.setdefault(subject, self.place)

    def wants_example(self, omission: Omission) -> bool:
        return self.omissions[omission] < _EXAMPLES_OF_EACH

    def leave_out(self, omission: Omission, reason: str, start: str = "") -> None:
        reason = reason.removesuffix(".")
        if self.wants_example(omission):
            self.examples.append(LeftOutRow(self.place, reason, start))
        self.omissions[omission] += 1
        self.add(f"Skipped: {reason}")

    def sentences(self) -> list[str]:
        notes = []
        for subject, count in self._counts.items():
            more = f" and {counted(count - 1, 'other')}" if count > 1 else ""
            place = self._first_places[subject]
            notes.append(f"{subject} ({place}{more})." if place else f"{subject}.")
        notes.sort(key=lambda note: not note.startswith("Skipped"))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more notes are not listed."]
        return notes
