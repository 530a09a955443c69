"""Phrases that tables, charts and the recommendation share."""

import math
from collections.abc import Sequence

from tpsgui.bench.analysis.cells import Cell, Setting
from tpsgui.bench.analysis.slo import MOST_GROWTH
from tpsgui.bench.analysis.verdicts import LEAST_RATIO, Verdict
from tpsgui.text.formatting import percent, request_rate
from tpsgui.text.phrases import counted, listed

OWN_PROMPTS = "your own prompts"


def load_words(setting: Setting) -> str:
    if setting.rate:
        return f"{request_rate(setting.rate)} request{'' if setting.rate == 1 else 's'} a second"
    at_once = setting.concurrency
    return f"{at_once:,} requests at once" if at_once > 1 else "one request at a time"


def setting_text(setting: Setting) -> str:
    length = setting.input_length
    prompts = f"prompts of {length:,} tokens" if length else OWN_PROMPTS
    return f"{prompts} and {load_words(setting)}"


def to_decide_text(cell: Cell) -> str:
    """What it would take to pass or fail a stage that is undecided."""
    found, setting = cell.slo, cell.setting
    assert found
    if found.spoiled:
        return "this computer fell behind, so close other programs or lower the load."
    if found.low >= found.required:
        return "the stage was interrupted too often, so run it again without pausing."
    if (more := found.more_requests) is None:
        return f"deciding it may take over {MOST_GROWTH} times as many requests."
    total = (cell.requests + more) / len({sample.repeat for sample in cell.samples})
    size = f"{math.ceil(total / setting.load):,} {'s' if setting.rate else 'rounds'}"
    return f"a fresh run of {size}, about {more:,} more requests, should decide it."


def gap_text(verdict: Verdict) -> str:
    """Never "75% faster", which some readers take for a quarter of the time."""
    ratio = verdict.ratio or 1
    if not verdict.metric.endswith("_per_s"):
        return f"took {percent(round(1 - 1 / ratio, 2 if ratio < 50 else 4))} less time than"
    if ratio >= 1.995:
        return f"wrote {ratio:,.1f} times as many tokens a second as"
    return f"wrote {ratio - 1:.0%} more tokens a second than"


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
                f"{names[verdict.leader]} {gap_text(verdict)} {rival} when it "
                f"answered, but lost {failed:,} of {rounds} by failing. "
            )
        if more := verdict.more_rounds:
            total = verdict.rounds + more
            longer = f"of {total:,} rounds, about {more:,} more,"
            if verdict.setting.rate:
                longer = f"with stages {total / verdict.rounds:.1f} times as long"
            text += f"A fresh run {longer} should settle it."
        else:
            text += "There is no sign that more rounds would settle it."
    elif verdict.ratio is None or verdict.ratio <= 1:
        text = f"Ahead because {rival} failed in {verdict.rounds_rival_failed:,} of {rounds}."
    else:
        text = f"It {gap_text(verdict)} {rival}, over {rounds}."
        if failed := verdict.rounds_leader_failed:
            text += f" It lost {failed:,} of them by failing."
    if verdict.leader_shortfall:
        text += f" But {names[verdict.leader]} {verdict.leader_shortfall}."
    if verdict.unmeasured:
        text += f" Not measurable for {listed(names[lane] for lane in verdict.unmeasured)}."
    return text
