"""What a decision's vendors and locations are called."""

from collections.abc import Iterable, Mapping, Sequence

from tpsgui.decision.contest import Contest
from tpsgui.decision.vendors import Vendor
from tpsgui.model.names import brief_names, lane_names
from tpsgui.model.results import Results
from tpsgui.providers.lanes import distinct
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import listed, shortened

_MOST_NAMED_LINES, _LONGEST_LINE_NAME = 8, 18


def place_names(runs: Sequence[Results]) -> list[str]:
    """Never empty, and never two alike."""
    return distinct([results.location or "Unnamed location" for results in runs])


def line_names(names: Mapping[int, str]) -> dict[int, str]:
    """By lane. Letters stand in for names that are too many to fit, or alike once shortened."""
    brief = [shortened(name, _LONGEST_LINE_NAME) for name in brief_names([*names.values()])]
    if len(brief) > _MOST_NAMED_LINES or len(set(brief)) < len(brief):
        brief = [*map(lane_letter, names)]
    return dict(zip(names, brief, strict=True))


class Naming:
    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.places = place_names([run.results for run in contest.runs])
        self.lanes = [lane_names(run.results) for run in contest.runs]
        """By run, then by lane."""
        names = {e.label: self.lanes[e.entries[0].run][e.lane] for e in contest.everyone}
        taken = list(names.values())
        # Lanes of different runs may share a name, and then go by their labels.
        self.by_label = {
            key: name if taken.count(name) == 1 else key for key, name in names.items()
        }

    def name(self, vendor: Vendor) -> str:
        return self.by_label[vendor.label]

    def names(self, vendors: Iterable[Vendor]) -> str:
        return listed(map(self.name, vendors))

    def where(self, run: int) -> str:
        """Such as " in Oslo". Empty if there is one run."""
        return f" in {self.places[run]}" if self.places[1:] else ""

    @property
    def everywhere(self) -> str:
        return " in every location" if self.places[1:] else ""
