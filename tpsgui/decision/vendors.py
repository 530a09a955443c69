"""Each vendor's rulings and figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import cast

from tpsgui.analysis.capacity import Capacity
from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER
from tpsgui.decision import right, serves, service_level
from tpsgui.decision.contest import Contest, Entrant, Requests
from tpsgui.decision.costs import VendorCost, cost_of
from tpsgui.decision.ruling import Ruling, Rulings, Test, TestOutcome, gravest

TESTS: dict[str, Test] = {"serves": serves.rule, "right": right.rule, "slo": service_level.rule}
"""A vendor must pass them all. The keys are those of the JSON."""
_TESTS_OF_SOUNDNESS = ("serves", "right")
"""A host that misses an SLO is slow, and may still be sound."""


@dataclass(frozen=True)
class Typical:
    """A median at the stage that is shown."""

    value: float | None
    evidence: Requests
    estimate: bool


@dataclass(frozen=True, eq=False)
class Vendor:
    entrant: Entrant
    rulings: Rulings
    figures: dict[str, Typical]
    """By the key of the metric."""
    cost: VendorCost | None
    capacity: Capacity | None
    """The lowest of its locations and input lengths, if the plan has a rate and an SLO."""

    @property
    def label(self) -> str:
        return self.entrant.label

    @property
    def checked(self) -> right.Checked:
        return cast(right.Checked, self.rulings["right"].reason)

    @property
    def outcome(self) -> TestOutcome:
        return gravest(ruling.outcome for ruling in self.rulings.values())

    @property
    def soundness(self) -> TestOutcome:
        return gravest(self.rulings[key].outcome for key in _TESTS_OF_SOUNDNESS)

    def deciding_test(self, keys: Iterable[str] = TESTS) -> str | None:
        """The first that it failed, or else the first that is undecided. A review comes last."""
        open_or_failed = (key for key in keys if self.rulings[key].outcome in ("fail", "undecided"))
        return min(
            open_or_failed,
            key=lambda k: (
                self.rulings[k].outcome != "fail",
                self.rulings[k].waits_for == "review",
            ),
            default=None,
        )

    @property
    def unsound_test(self) -> str | None:
        return self.deciding_test(_TESTS_OF_SOUNDNESS)

    @property
    def deciding_ruling(self) -> Ruling[object] | None:
        return self.rulings[key] if (key := self.deciding_test()) else None

    @property
    def awaits_review(self) -> bool:
        """It would pass if its answers were found to be good."""
        return bool((ruling := self.deciding_ruling) and ruling.waits_for == "review")

    @property
    def was_measured_unfairly(self) -> bool:
        return self.outcome != "fail" and any(
            ruling.waits_for == "fair_run" for ruling in self.rulings.values()
        )


def _typical(contest: Contest, entrant: Entrant, key: str) -> Typical:
    metric = contest.runs[0].metrics[key]
    shown = (sample for entry in entrant.entries if entry.shown for sample in entry.shown.samples)
    measured = [(value, sample) for sample in shown if (value := metric.value(sample)) is not None]
    return Typical(
        median(value for value, _ in measured) if measured else None,
        contest.requests(sample for _, sample in measured),
        any(metric.is_estimate(sample) for _, sample in measured),
    )


def _capacity(entrant: Entrant) -> Capacity | None:
    held = (c for e in entrant.entries for c in e.findings.capacity if c.lane == e.lane)
    return min(held, key=lambda each: (each.rate or 0, each.failed_at is None), default=None)


def vendors_of(contest: Contest) -> list[Vendor]:
    rulings: dict[str, dict[str, Ruling[object]]] = {each.label: {} for each in contest.entrants}
    for key, test in TESTS.items():
        for label, ruling in test(contest, rulings).items():
            rulings[label][key] = ruling
    shown = (FIRST_ANSWER, TIME_FOR_ANSWER, STANDARD_SPEED)
    return [
        Vendor(
            entrant,
            rulings[entrant.label],
            {key: _typical(contest, entrant, key) for key in shown},
            cost_of(contest, entrant),
            _capacity(entrant),
        )
        for entrant in contest.entrants
    ]
