"""Votes and judges, in sentences, tables and a chart."""

import math
from collections.abc import Iterator, Mapping

from tpsgui.analysis.ballots import (
    FEWEST_CONTROL_VOTES,
    LEAST_CONTROL_SHARE,
    Ballots,
    JudgeRecord,
)
from tpsgui.decision.compared import Compared, Standard
from tpsgui.decision.decision import Decision
from tpsgui.decision.vendors import Vendor
from tpsgui.text.formatting import DASH, usd
from tpsgui.text.phrases import counted
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.chart import Axis, Band, Chart, IntervalRow, Limit
from tpsgui.wording.table import Table, TableCell

MODEL_JUDGED = "model-judged"
_BASES = {"people": "People", "judge": "Model-judged", "corrected": "Model-judged, corrected"}


def points(share: float) -> str:
    return f"{100 * share:.0f} in 100"


def signed_points(share: float) -> str:
    whole = round(100 * share)
    return f"{whole:+d}".replace("-", "−") if whole else "0"


def range_text(found: Compared) -> str:
    low, high = map(signed_points, (found.verdict.preference.low, found.verdict.preference.high))
    return f"wins less losses {low} to {high} in 100"


def standard_text(naming: Naming, standard: Standard) -> str:
    """Completes "answers as good as"."""
    if standard.entrant is None:
        return "the log's"
    return (
        "today's"
        if standard.kind == "incumbent"
        else f"{naming.by_label[standard.entrant.label]}'s"
    )


def judge_name(judge: JudgeRecord) -> str:
    """Its label, or else its model."""
    if judge.simulated:
        return "a simulated judge"
    return (
        judge.name
        if judge.name != judge.lane
        else judge.lane.partition("/")[2].partition("@http")[0]
    )


def _controls(judge: JudgeRecord) -> str:
    return f"{judge.controls_right:,} of {counted(judge.control_votes, 'control vote')}"


def why_not_used(judge: JudgeRecord) -> str:
    """Of one that is not trusted."""
    name = "The simulated judge" if judge.simulated else f"The judge {judge_name(judge)}"
    if not judge.has_sat_controls:
        return f"{name} has not finished, so its votes do not count yet."
    if judge.control_votes < FEWEST_CONTROL_VOTES:
        return f"{name} is not used: too few of its replies to the controls could be read as votes."
    return (
        f"{name} is not used: it told a real answer from a reply to another question in only "
        f"{_controls(judge)}, and {LEAST_CONTROL_SHARE:.0%} are needed."
    )


def judge_sentence(ballots: Ballots) -> str:
    """Of the judge that is used."""
    judge = ballots.judge
    assert judge
    agreed, both = ballots.agreement
    people = "no person has checked its votes"
    if both:
        people = f"it agrees with people on {agreed:,} of {counted(both, 'pair')}"
    return (
        f"Answers are {MODEL_JUDGED} by {judge_name(judge)}. It got {_controls(judge)} right, "
        f"and {people}."
    )


def judge_sentences(decision: Decision) -> list[str]:
    """Who voted, and how far that can be trusted."""
    said = []
    for ballots in (run.ballots for run in decision.contest.runs):
        if (judge := ballots.judge) and ballots.by_judge:
            said.append(judge_sentence(ballots))
            if judge.no_votes:
                said.append(f"{judge.no_votes:,} of its replies gave no vote.")
        if ballots.by_people:
            pairs, people = len(ballots.by_people), ballots.reviewers
            said.append(f"{counted(people, 'reviewer')} voted blind on {counted(pairs, 'pair')}.")
        said += [why_not_used(each) for each in ballots.judges if not each.is_trusted]
    return list(dict.fromkeys(said))


def next_step(decision: Decision) -> Iterator[str]:
    """While the result waits for votes."""
    for ballots in (run.ballots for run in decision.contest.runs):
        if review := next(iter(ballots.unfinished), None):
            yield f"A review has {len(review)} of its {review[-1].planned} votes so far."
            return
        latest = ballots.judge or next(iter(ballots.judges), None)
        if ballots.judge_is_unfinished or (latest and not latest.has_sat_controls):
            yield "The judge has not finished. If it was stopped, ask it again to resume."
            return
        if latest and not latest.is_trusted:
            yield why_not_used(latest)
    if any(run.results.private for run in decision.contest.runs):
        yield "A private run can be checked only by its plan's judge, or in the window that ran it."
    else:
        yield "Next, review the answers or ask a judge."


def _voted(decision: Decision) -> list[tuple[Vendor, Compared]]:
    found = ((vendor, vendor.checked.compared) for vendor in decision.vendors)
    return [(vendor, votes) for vendor, votes in found if votes and votes.scores]


def _source(decision: Decision) -> str:
    ballots = decision.contest.runs[0].ballots
    if not (decision.is_model_judged and ballots.judge):
        return "By people's blind votes."
    agreed, both = ballots.agreement
    people = f"; people agree on {agreed} of {both}" if both else ""
    return f"Model-judged by {judge_name(ballots.judge)}{people}."


def votes_chart(decision: Decision, naming: Naming, names: Mapping[int, str]) -> Chart:
    if not (voted := _voted(decision)):
        return Chart()
    rows = []
    for vendor, found in voted:
        lane, each = vendor.entrant.lane, found.verdict.preference
        rows.append(
            IntervalRow(lane, names[lane], 100 * each.mean, 100 * each.low, 100 * each.high)
        )
    standard, margin = voted[0][0].checked.standard, -100 * min(f.verdict.margin for _, f in voted)
    assert standard
    low = 10 * math.floor(min(3 * margin, *(row.low for row in rows)) / 10 - 0.2)
    high = 10 * math.ceil(max(15, *(row.high for row in rows)) / 10)
    return Chart(
        "votes",
        f"Are the answers as good as {standard_text(naming, standard)}?",
        Axis(form="signed", low=max(-100, low), high=high),
        note=f"Wins less losses in 100 cases. {_source(decision)}",
        rows=rows,
        limits=[Limit(margin, "x", "Most loss you accept"), Limit(0, "x", "Equal", "muted", True)],
        bands=[Band(-math.inf, margin)],
    )


def votes_table(decision: Decision, naming: Naming) -> Table:
    def row(vendor: Vendor, found: Compared) -> list[str | TableCell]:
        each = found.verdict.preference
        return [
            TableCell(naming.name(vendor), lane=vendor.entrant.lane),
            f"{vendor.checked.checked_cases:,} of {vendor.checked.cases:,}",
            *(f"{count:,}" for count in (found.by_people, found.by_judge)),
            *(f"{share:.0%}" for share in (found.wins, found.losses)),
            f"{signed_points(each.mean)} ({signed_points(each.low)} to {signed_points(each.high)})",
            _BASES[found.verdict.basis],
        ]

    figures = ("Cases checked", "By people", "By the judge", "Better", "Worse", "Net, in 100")
    headings = ["Vendor", *(f">{title}" for title in figures), "Basis"]
    note = "Net is wins less losses. Each end of its range is a one-sided 95% bound."
    rows = [row(*each) for each in _voted(decision)]
    return Table.of("votes", "Votes on answers", headings, rows, note)


def judges_table(decision: Decision) -> Table:
    def row(ballots: Ballots, judge: JudgeRecord) -> list[str | TableCell]:
        agreed, both = ballots.agreement if judge is ballots.judge else (0, 0)
        return [
            TableCell(judge_name(judge), judge.lane),
            "Yes" if judge is ballots.judge else "No",
            f"{judge.controls_right:,} of {judge.control_votes:,}",
            f"{agreed:,} of {both:,}" if both else DASH,
            f"{judge.votes:,}",
            f"{judge.no_votes:,}",
            usd(judge.cost_usd) if judge.cost_usd else DASH,
        ]

    runs = decision.contest.runs
    figures = ("Controls right", "Agrees with people", "Votes", "No vote", "Cost")
    note = "A control sets a real answer against a reply to another question."
    rows = [row(run.ballots, judge) for run in runs for judge in run.ballots.judges]
    return Table.of("judges", "Judges", ["Judge", "Used", *(f">{t}" for t in figures)], rows, note)
