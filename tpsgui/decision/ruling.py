"""What every test gives for a vendor."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from tpsgui.decision.contest import Contest, Requests

TestOutcome = Literal["pass", "fail", "undecided", "not_tested"]
Reason = TypeVar("Reason", covariant=True)


@dataclass(frozen=True)
class Ruling(Generic[Reason]):
    outcome: TestOutcome
    reason: Reason
    """A type of the test's own module, with its numbers."""
    evidence: Requests
    """All that the test looked at."""
    at_fault: Requests
    share: float | None = None
    """Of the evidence, how much was in order."""
    waits_for: Literal["fair_run", "review"] | None = None
    """Why it is undecided, where the vendor might then be the choice: this computer spoiled its
    figures, or nobody has checked its answers."""


Rulings = Mapping[str, Ruling[object]]
"""One vendor's, by the key of the test, in the order of the tests."""
Test = Callable[[Contest, Mapping[str, Rulings]], Mapping[str, Ruling[object]]]
"""From the rulings of the tests before it to its own. Both go by the vendor's label."""


def gravest(outcomes: Iterable[TestOutcome]) -> TestOutcome:
    found = set(outcomes)
    return "fail" if "fail" in found else "undecided" if "undecided" in found else "pass"
