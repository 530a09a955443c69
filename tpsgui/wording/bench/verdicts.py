"""Who is faster, in words."""

from collections.abc import Sequence

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.verdicts import Verdict
from tpsgui.text.formatting import percent
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.bench.measures import shortfall_text
from tpsgui.wording.bench.tasks import skipped_tools_text


def _gap(run: Findings, verdict: Verdict) -> str:
    """Never "75% faster", which some readers take for a quarter of the time."""
    ratio = verdict.ratio or 1
    if not run.metrics[verdict.metric].is_speed:
        return f"took {percent(round(1 - 1 / ratio, 2 if ratio < 50 else 4))} less time than"
    if round(ratio, 2) >= 2:
        return f"wrote {ratio:,.1f} times as many tokens a second as"
    return f"wrote {ratio - 1:.0%} more tokens a second than"


def _without_winner(run: Findings, verdict: Verdict, leader: str, rival: str) -> str:
    rounds = counted(verdict.rounds, "round")
    text = f"{leader} and {rival} cannot be told apart in {rounds}."
    if verdict.is_ahead_on_speed and (failed := verdict.rounds_leader_failed):
        text = (
            f"{leader} {_gap(run, verdict)} {rival} when it answered, "
            f"but lost {failed:,} of {rounds} by failing."
        )
    elif verdict.is_ahead_on_speed and verdict.too_few_rounds:
        text = f"{leader} leads {rival}, but {rounds} cannot rule out luck."
    if not (more := verdict.more_rounds):
        return f"{text} There is no sign that more rounds would settle it."
    requests = (verdict.rounds + more) * run.load.round_size(verdict.stage)
    length = run.load.length_label(verdict.stage, requests)
    return f"{text} A fresh run of {length} should settle it."


def verdict_detail(run: Findings, verdict: Verdict, names: Sequence[str]) -> str:
    """What follows the winner's name, or "too close to call"."""
    leader, rival = names[verdict.leader], names[verdict.rival]
    rounds = counted(verdict.rounds, "round")
    if not verdict.rounds:
        return (
            f"{leader} and {rival} had no round with replies of one kind. "
            "Tool calls are not timed against prose."
        )
    if verdict.winner is None:
        text = _without_winner(run, verdict, leader, rival)
    elif not verdict.is_ahead_on_speed:
        text = f"Ahead because {rival} failed in {verdict.rounds_rival_failed:,} of {rounds}."
    else:
        text = f"It {_gap(run, verdict)} {rival}, over {rounds}."
        if failed := verdict.rounds_leader_failed:
            text += f" It lost {failed:,} of them by failing."
    if verdict.leader_shortfalls:
        text += f" But {leader} {shortfall_text(verdict.leader_shortfalls)}."
    if skipped := skipped_tools_text(run, verdict, names):
        text += f" {skipped}"
    if verdict.unmeasured:
        text += f" Not measurable for {listed(names[lane] for lane in verdict.unmeasured)}."
    return text
