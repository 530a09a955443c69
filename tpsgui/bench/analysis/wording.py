"""Phrases that tables, charts and the recommendation share."""

from collections.abc import Iterable, Sequence

from tpsgui.bench.analysis.cells import Setting
from tpsgui.bench.analysis.verdicts import LEAST_RATIO, Verdict
from tpsgui.measure.formatting import DASH

_MOST_LISTED = 4


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 1 :] = [f"{len(items) - _MOST_LISTED + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    """Never rounds to all or nothing."""
    if share is None:
        return DASH
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1) + 0.0:g}%"


def setting_text(setting: Setting) -> str:
    length = setting.input_length
    prompts = f"{length:,} tokens in" if length else "your own prompts"
    return f"{prompts}, concurrency {setting.concurrency}"


def gap_text(ratio: float) -> str:
    if ratio >= 1.995:
        return f"{ratio:,.1f} times as fast as"
    return f"{100 * (ratio - 1):.{0 if ratio >= 1.02 else 1}f}% faster than"


def verdict_detail(verdict: Verdict, names: Sequence[str]) -> str:
    """What follows the winner's name, or "too close to call"."""
    rival, rounds = names[verdict.rival], counted(verdict.rounds, "round")
    if verdict.winner is None:
        text = f"{names[verdict.leader]} and {rival} cannot be told apart in {rounds}. "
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
    if verdict.unmeasured:
        text += f" Not measurable for {listed(names[lane] for lane in verdict.unmeasured)}."
    return text
