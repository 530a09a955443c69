"""The vendor check's answer, in words: whether each host is sound, and not which to buy."""

from collections.abc import Iterator, Sequence

from tpsgui.bench.analysis.vendors import TestOutcome, Vendor, VendorTest
from tpsgui.text.phrases import listed

MEANING = (
    "A sound host serves every request in full, gets over half of each kind of case right, "
    "and is not clearly behind another host here. A weak model fails on any host, so compare "
    "hosts of the same model."
)
STATUSES: dict[TestOutcome, str] = {"pass": "Sound", "fail": "Not sound", "undecided": "Undecided"}

_MOST_IN_SUMMARY = 2


def _fault(host: Vendor) -> VendorTest | None:
    """A host that misses an SLO is slow, and may still be sound."""
    found = (t for way in ("fail", "undecided") for t in host.tests[:2] if t.outcome == way)
    return next(found, None)


def outcome(host: Vendor) -> TestOutcome:
    return test.outcome if (test := _fault(host)) else "pass"


def headline(hosts: Sequence[Vendor]) -> str:
    said = []
    for way, words in (("pass", "sound"), ("fail", "not sound"), ("undecided", "undecided")):
        names = [host.name for host in hosts if outcome(host) == way]
        if len(names) == len(hosts) > 1 and way != "undecided":
            every = "Both hosts are" if len(hosts) == 2 else f"All {len(hosts)} hosts are"
            none = "Neither host is" if len(hosts) == 2 else "No host is"
            return f"{every if way == 'pass' else none} sound."
        if names:
            said.append(f"{listed(names)} {'is' if len(names) == 1 else 'are'} {words}.")
    return " ".join(said)


def _other_faults(host: Vendor) -> Iterator[str]:
    if wrong := [kind for kind in host.kinds if kind.outcome == "fail" and kind.label]:
        usual = listed(f"“{kind.title}” (mostly: {kind.label})" for kind in wrong)
        yield f"{host.name} failed {usual}."
    if (slo := host.tests[2]).outcome in ("fail", "undecided"):
        yield f"{host.name} {slo.reason}."


def summary_and_details(hosts: Sequence[Vendor]) -> tuple[str, list[str]]:
    reasons = [f"{host.name} {test.reason}." for host in hosts if (test := _fault(host))]
    others = [sentence for host in hosts for sentence in _other_faults(host)]
    if not reasons:
        reasons = [f"{host.name} {host.tests[1].reason}." for host in hosts]
        if len(reasons) > _MOST_IN_SUMMARY:
            return "Each served its requests in full, and passed every kind of case.", others
    return " ".join(reasons[:_MOST_IN_SUMMARY]), reasons[_MOST_IN_SUMMARY:] + others
