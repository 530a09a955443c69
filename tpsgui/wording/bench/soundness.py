"""The vendor check's answer, in words: whether each host is sound, and not which to buy."""

from collections.abc import Iterator, Sequence

from tpsgui.decision.graded import kind_rulings
from tpsgui.decision.vendors import Vendor
from tpsgui.text.phrases import listed
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.right import kind_words
from tpsgui.wording.bench.rulings import ruling_words

MEANING = (
    "A sound host serves every request in full, gets over half of each kind of case right, "
    "and is not clearly behind another host here. A weak model fails on any host, so compare "
    "hosts of the same model."
)
STATUSES = {"pass": "Sound", "fail": "Not sound", "undecided": "Undecided"}
_MOST_IN_SUMMARY = 2


def headline(naming: Naming, hosts: Sequence[Vendor]) -> str:
    said = []
    for outcome, status in STATUSES.items():
        some = [host for host in hosts if host.soundness == outcome]
        if len(some) == len(hosts) > 1 and outcome != "undecided":
            every = "Both hosts are" if len(hosts) == 2 else f"All {len(hosts)} hosts are"
            none = "Neither host is" if len(hosts) == 2 else "No host is"
            return f"{every if outcome == 'pass' else none} sound."
        if some:
            said.append(f"{naming.names(some)} {'are' if some[1:] else 'is'} {status.lower()}.")
    return " ".join(said)


def _sentence(naming: Naming, host: Vendor, test: str) -> str:
    return f"{naming.name(host)} {ruling_words(naming, host, test).reason}."


def _other_faults(naming: Naming, host: Vendor) -> Iterator[str]:
    kinds = kind_rulings(naming.contest, host.entrant)
    if wrong := [kind for kind in kinds if kind.outcome == "fail" and kind.reason.usual_mark]:
        usual = listed(f"“{k.reason.kind}” (mostly: {kind_words(k).status})" for k in wrong)
        yield f"{naming.name(host)} failed {usual}."
    if host.deciding_test(["slo"]):
        yield _sentence(naming, host, "slo")


def summary_and_details(naming: Naming, hosts: Sequence[Vendor]) -> tuple[str, list[str]]:
    reasons = [_sentence(naming, host, test) for host in hosts if (test := host.unsound_test)]
    others = [sentence for host in hosts for sentence in _other_faults(naming, host)]
    if not reasons:
        reasons = [_sentence(naming, host, "right") for host in hosts]
        if len(reasons) > _MOST_IN_SUMMARY:
            return "Each served its requests in full, and passed every kind of case.", others
    return " ".join(reasons[:_MOST_IN_SUMMARY]), reasons[_MOST_IN_SUMMARY:] + others
