"""The colours. HTML reports use them too, so this does without Qt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Theme:
    page: str
    card: str
    raised: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    good: str
    warning: str
    danger: str
    lanes: tuple[str, ...]
    """They read as text on `card`. The first four follow Okabe and Ito's colour-blind set."""

    def lane(self, index: int) -> str:
        return self.lanes[index % len(self.lanes)]

    def with_lane_colours(self, numbers: Sequence[int]) -> "Theme":
        """This theme with the first lane in colour `numbers[0]`, and so on."""
        return replace(self, lanes=tuple(map(self.lane, numbers))) if numbers else self


DARK = Theme(
    page="#0f1115",
    card="#181c23",
    raised="#2a303b",
    border="#2a303b",
    text="#e9ecf1",
    muted="#9aa4b3",
    faint="#454e5d",
    accent="#2f7fd1",
    good="#3ec29a",
    warning="#f0c04a",
    danger="#ff8077",
    lanes=("#56b4e9", "#f0a935", "#d88fc2", "#3ec29a", "#8f9bff", "#f0e442", "#c9ced6", "#f07b3f"),
)
LIGHT = Theme(
    page="#f1f3f6",
    card="#ffffff",
    raised="#e4e8ee",
    border="#d8dde5",
    text="#171b22",
    muted="#596372",
    faint="#b4bcc9",
    accent="#0b6bc2",
    good="#007a59",
    warning="#b04f00",
    danger="#bd2a20",
    lanes=("#0b72e7", "#d9530b", "#d12a8c", "#00895e", "#7048e8", "#00849e", "#475569", "#c9182b"),
)
WARNING_TINT = "#fdf3d7"
"""Behind a warning in a report."""
