"""Short ways to decide made-up samples, and to read the words."""

from tests.support.results import results, sample
from tpsgui.decision.decision import decide
from tpsgui.grading.grade import Grade
from tpsgui.wording.bench.advice import Adviser


def lane(index, wait_s=0.5, usd=0.001, wrong=None, count=100, **fields):
    """`wrong` holds the cases that it gets wrong. Without it, nothing is graded."""

    def grade(n):
        return None if wrong is None else Grade("wrong_answer" if n in wrong else "right")

    return [sample(index, n, wait_s, usd=usd, grade=grade(n), **fields) for n in range(count)]


def decided(samples, *labels, **plan):
    return decide(results(samples, *labels, **plan))


def choice(decision):
    """The lane that is recommended."""
    return decision.recommended.entrant.lane if decision.recommended else None


def said(decision):
    return Adviser(decision).advice()


def statuses(decision):
    return {vendor.label: Adviser(decision).status(vendor) for vendor in decision.vendors}


def outcomes(vendor):
    return [ruling.outcome for ruling in vendor.rulings.values()]


def reasons(decision):
    """Of the vendors that do not pass."""
    return [why for vendor in decision.vendors if (why := Adviser(decision).why_not(vendor))]
