"""How a run's answers were checked, for its JSON."""

from dataclasses import asdict
from typing import Any

from tpsgui.analysis.ballots import Ballots
from tpsgui.decision.compared import Compared
from tpsgui.decision.right import Checked


def _votes(found: Compared) -> dict[str, Any]:
    verdict = found.verdict
    return {
        "basis": verdict.basis,
        **asdict(verdict.preference),
        "margin": verdict.margin,
        "wins": found.wins,
        "losses": found.losses,
        "pairs": found.pairs,
        "by_people": found.by_people,
        "by_judge": found.by_judge,
        "more_votes": verdict.more_votes,
        "lost_requests": found.at_fault[0],
    }


def checked_json(found: Checked) -> dict[str, Any]:
    standard, votes = found.standard, found.compared
    return {
        "checked_share": found.checked_cases / found.cases if found.cases else None,
        "unsettled": found.graded.unsettled if found.graded else 0,
        "model_judged": found.is_model_judged,
        "reference": standard and (standard.entrant.label if standard.entrant else "log"),
        "votes": _votes(votes) if votes and votes.scores else None,
    }


def judges_json(ballots: Ballots) -> list[dict[str, Any]]:
    agreed, both = ballots.agreement
    return [
        {
            "name": judge.name,
            "lane": judge.lane,
            "simulated": judge.simulated,
            "trusted": judge.is_trusted,
            "used": judge is ballots.judge,
            "controls_right": judge.controls_right,
            "control_votes": judge.control_votes,
            "agreement": agreed / both if both and judge is ballots.judge else None,
            "votes": judge.votes,
            "no_votes": judge.no_votes,
            "cost_usd": judge.cost_usd,
        }
        for judge in ballots.judges
    ]
