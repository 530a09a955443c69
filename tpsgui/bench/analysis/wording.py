"""Phrases that tables, charts and the recommendation share."""

from collections.abc import Sequence

from tpsgui.bench.analysis.cells import Setting
from tpsgui.bench.analysis.verdicts import LEAST_RATIO, Verdict
from tpsgui.measure.wording import counted, listed
from tpsgui.model.load_text import load_text


def setting_text(setting: Setting) -> str:
    length = setting.input_length
    prompts = f"{length:,} tokens in" if length else "your own prompts"
    return f"{prompts}, {load_text(setting)}"


def gap_text(ratio: float) -> str:
    if ratio >= 1.995:
        return f"{ratio:,.1f} times as fast as"
    return f"{100 * (ratio - 1):.{0 if ratio >= 1.02 else 1}f}% faster than"


def verdict_detail(verdict: Verdict, names: Sequence[str]) -> str:
    """What follows the winner's name, or "too close to call"."""
    rival, rounds = names[verdict.rival], counted(verdict.rounds, "round")
    if not verdict.rounds:
        return (
            f"{names[verdict.leader]} and {rival} had no round with replies of one kind. "
            "Tool calls are not timed against prose."
        )
    if verdict.winner is None:
        text = f"{names[verdict.leader]} and {rival} cannot be told apart in {rounds}. "
        if verdict.too_few_rounds and (verdict.ratio or 0) >= LEAST_RATIO:
            text = f"{names[verdict.leader]} leads {rival}, but {rounds} cannot rule out luck. "
        if (failed := verdict.rounds_leader_failed) and (verdict.ratio or 0) >= LEAST_RATIO:
            text = (
                f"{names[verdict.leader]} was {gap_text(verdict.ratio or 1)} {rival} when it "
                f"answered, but lost {failed:,} of {rounds} by failing. "
            )
        if more := verdict.more_rounds:
            total = verdict.rounds + more
            text += f"A fresh run of {total:,} rounds, about {more:,} more, should settle it."
        else:
            text += "These give no sign that more would settle it."
    elif verdict.ratio is None or verdict.ratio <= 1:
        text = f"Ahead because {rival} failed in {verdict.rounds_rival_failed:,} of {rounds}."
    else:
        text = f"{gap_text(verdict.ratio)} {rival}, over {rounds}."
        if failed := verdict.rounds_leader_failed:
            text += f" It lost {failed:,} of them by failing."
    if verdict.leader_shortfall:
        text += f" But {names[verdict.leader]} {verdict.leader_shortfall}."
    if verdict.unmeasured:
        text += f" Not measurable for {listed(names[lane] for lane in verdict.unmeasured)}."
    return text
