"""What is said of one vendor in one test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RulingWords:
    figure: str
    """For the test's column, such as "all" or "97%"."""
    reason: str
    """Completes a sentence that starts with the vendor's name."""
    status: str = ""
    """A few words for a test that was not passed, such as "Wrong too often"."""
    note: str = ""
    """Goes under the figure, unless every vendor's is the same."""
    remedy: str = ""
    """What would decide it. It completes "It may yet pass, but"."""
