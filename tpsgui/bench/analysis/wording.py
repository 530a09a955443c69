"""Phrases that tables, charts and the recommendation share."""

import math
from collections.abc import Sequence

from tpsgui.bench.analysis.cells import Cell, Setting
from tpsgui.bench.analysis.slo import MOST_GROWTH
from tpsgui.bench.analysis.verdicts import LEAST_RATIO, Verdict
from tpsgui.measure.wording import counted, listed
from tpsgui.model.load_text import load_text


def load_words(setting: Setting) -> str:
    if setting.rate:
        return load_text(setting)
    at_once = setting.concurrency
    return f"{at_once:,} requests at once" if at_once > 1 else "one request at a time"


def setting_text(setting: Setting) -> str:
    length = setting.input_length
    prompts = f"{length:,} tokens in" if length else "your own prompts"
    return f"{prompts}, {load_text(setting)}"


def to_decide_text(cell: Cell) -> str:
    """What it would take to pass or fail a stage that is undecided."""
    found, setting = cell.slo, cell.setting
    assert found
    if found.spoiled:
        return "this computer fell behind, so run it again with less to do."
    if found.low >= found.required:
        return "the stage was interrupted too often, so run it again in one piece."
    if (more := found.more_requests) is None:
        return f"deciding it may take over {MOST_GROWTH} times as many requests."
    total = (cell.requests + more) / len({sample.repeat for sample in cell.samples})
    size = f"{math.ceil(total / setting.load):,} {'s' if setting.rate else 'rounds'}"
    return f"a fresh run of {size}, about {more:,} more requests, should decide it."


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
            longer = f"of {total:,} rounds, about {more:,} more,"
            if verdict.setting.rate:
                longer = f"with stages {total / verdict.rounds:.1f} times as long"
            text += f"A fresh run {longer} should settle it."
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
