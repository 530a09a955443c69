"""One lane's diagnosis as a page: the headline, where the time went, and a card for each cause."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from tpsgui.diagnosis.changes import LaneChange, changes_between
from tpsgui.diagnosis.findings import DiagnosisFindings, LaneFindings, TimePart
from tpsgui.diagnosis.verdict import Cause
from tpsgui.model.names import beyond_name, saved_names
from tpsgui.model.run import RunLane
from tpsgui.text.failures import FAILURES
from tpsgui.text.formatting import count, day_and_time, duration, percent, rough_duration, usd
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.chart import Axis, BarPart, BarRow, Chart
from tpsgui.wording.diagnosis.causes import (
    CAUSE_NAMES,
    COLOURS,
    CauseWords,
    Cleared,
    cause_words,
    cleared_words,
)
from tpsgui.wording.diagnosis.progress import waits_chart
from tpsgui.wording.explanations import WARNINGS

_PART_NAMES: dict[TimePart, str] = {
    **CAUSE_NAMES,  # type: ignore[dict-item]
    "cold_start": "Loading the model",
    "buffering": "Held back",
    "waiting": "Other waiting",
    "decoding": "Writing",
}
_BRIEF_NAMES: dict[TimePart, str] = {
    "prefill": "Prompt",
    "waiting": "Wait",
    "buffering": "Held",
    "decoding": "Writing",
}
_CHARACTERS_ACROSS_THE_BAR = 155
_OTHER_LENGTH_RATIO = 1.1
_UNFINISHED = {
    "interrupted": "It was stopped early, so some checks are missing or rest on few requests.",
    "capped": "The spending cap stopped it early, so some checks are missing.",
    "running": "It is still running, so some checks are missing.",
}


@dataclass(frozen=True)
class CauseCard:
    cause: Cause
    is_measured: bool
    words: CauseWords


@dataclass(frozen=True)
class LanePage:
    name: str
    host: str
    """Empty if the name gives it."""
    simulated: bool
    extent: str
    """How many requests, in what time and at what cost."""
    headline: str
    subline: str
    time_chart: Chart | None = None
    cards: list[CauseCard] = field(default_factory=list)
    ruled_out: list[Cleared] = field(default_factory=list)
    unchecked: list[Cleared] = field(default_factory=list)
    change: str = ""
    """Since the diagnosis before."""
    notes: list[str] = field(default_factory=list)
    requests_chart: Chart | None = None
    """Where there is no cause to show."""
    failure: tuple[str, str] | None = None
    """Its title and its message, if the user's request never succeeded."""


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def host_beyond(name: str, lane: RunLane) -> str:
    return "" if lane.simulated else beyond_name(name, [lane.provider_title])


def lane_pages(found: DiagnosisFindings, earlier: DiagnosisFindings | None) -> list[LanePage]:
    changes = changes_between(earlier, found) if earlier else {}
    return [_page(found, lane, changes.get(lane.lane)) for lane in found.lanes]


def _page(found: DiagnosisFindings, lane: LaneFindings, change: LaneChange | None) -> LanePage:
    run, requests = found.run, sum(each.requests for each in found.lanes)
    whom = f" to {len(found.lanes)} lanes" if len(found.lanes) > 1 else ""
    extent = f"{counted(requests, 'request')}{whom} in {rough_duration(found.duration_s)}"
    extent += f" for {usd(found.spent_usd, estimate=True)}" if found.spent_usd else ""
    name, described = saved_names(run.plan, run.lanes)[lane.lane], run.lanes[lane.lane]
    who = (name, host_beyond(name, described), described.simulated, extent)
    if lane.checks is None:
        if lane.error:
            title, _ = FAILURES.get(lane.error_kind, ("Failed", ""))
            why = f"{counted(lane.failed, 'request')} failed, so its speed could not be checked."
            return LanePage(
                *who, "It did not answer your request", why, failure=(title, lane.error)
            )
        return LanePage(*who, "It was not checked", _UNFINISHED.get(found.state, ""))
    cards = [CauseCard(e.cause, e.standing == "measured", cause_words(e)) for e in lane.causes]
    is_slowed = any(each.is_slowed and each.lane == lane.lane for each in found.sharing)
    cleared = {"ruled_out": list[Cleared](), "unknown": list[Cleared]()}
    for check in lane.checks.all:
        cleared.get(check.standing, []).append(cleared_words(check))
    return LanePage(
        *who,
        *_headlines(lane, cards, not cleared["unknown"], is_slowed),
        _time_chart(lane, change),
        cards,
        cleared["ruled_out"],
        cleared["unknown"],
        _change(lane, change) if change else "",
        [*_notes(found, lane)],
        None if cards else waits_chart(lane.samples, 0),
    )


def _headlines(
    lane: LaneFindings, cards: list[CauseCard], is_whole: bool, is_slowed: bool
) -> tuple[str, str]:
    if cards:
        first, *others = (card.words.clause for card in cards)
        also = f"Also, {'; '.join(others)}." if others else "No other cause was found."
        return _capital(first), also
    if is_slowed:
        return "It is slow only beside the other lanes", "No cause was found when it ran alone."
    headline = (
        "Nothing is holding it back" if is_whole else "No cause was found in what was checked"
    )
    part, time_s = max(lane.parts_s, key=lambda each: each[1], default=("waiting", 0.0))
    most = f"The largest part, {duration(time_s)} of {duration(lane.total_s)}, is"
    if part == "waiting" and lane.answer_tokens > 1 and "decoding" not in dict(lane.parts_s):
        return "No cause shows from here", (
            "The reply comes in one piece, so its writing cannot be told from its wait."
        )
    if part == "waiting":
        return "No cause shows from here", (
            f"{most} the server's own wait before its first token. Only its logs can say more."
        )
    if part == "decoding":
        writing = f"writing {counted(lane.answer_tokens, 'token')}"
        return headline, f"{most} {writing}. A shorter answer would end sooner."
    return headline, f"The whole request takes {duration(lane.total_s)}."


def _bar(lane: LaneFindings, name: str, longest_s: float, is_now: bool = True) -> BarRow:
    parts = []
    for part, time_s in lane.parts_s:
        what = _PART_NAMES[part]
        if part == "decoding":
            was_held = "buffering" in dict(lane.parts_s)
            what = "Writing the rest" if was_held else f"Writing {count(lane.answer_tokens)} tokens"
        room = _CHARACTERS_ACROSS_THE_BAR * time_s / longest_s
        captions = (f"{each} {duration(time_s)}" for each in (what, _BRIEF_NAMES.get(part, what)))
        caption = next((each for each in captions if is_now and len(each) < room), "")
        parts.append(BarPart(time_s, what, 1 if is_now else 0.5, COLOURS[part], caption))
    return BarRow("muted", name, parts, duration(lane.total_s) if name else "")


def _time_chart(lane: LaneFindings, change: LaneChange | None) -> Chart:
    longest_s = max(lane.total_s, change.before.total_s if change else 0.0)
    rows = [_bar(change.before, "Before", longest_s, is_now=False)] if change else []
    rows.append(_bar(lane, "Now" if change else "", longest_s))
    return Chart(
        "time",
        f"Where the {duration(lane.total_s)} of your request go",
        Axis(unit="s", high=longest_s or None, hidden=True),
        note=f"The median of {lane.tries} tries" if lane.tries > 1 else "From one try",
        rows=rows,
    )


def _change(lane: LaneFindings, change: LaneChange) -> str:
    def names(causes: list[Cause]) -> str:
        return listed(CAUSE_NAMES[cause].lower() for cause in causes)

    before, when = change.before, datetime.fromisoformat(change.earlier.created_at)
    sentences = [f"Compared with {day_and_time(when)}."]
    sentences += [f"Fixed: {names(change.fixed)}."] if change.fixed else []
    sentences += [f"New: {names(change.new)}."] if change.new else []
    sentences.append(
        f"The answer begins after {duration(lane.first_answer_s)} "
        f"(was {duration(before.first_answer_s)}), and ends after {duration(lane.total_s)} "
        f"(was {duration(before.total_s)})."
        if lane.first_answer_s and before.first_answer_s
        else f"The request takes {duration(lane.total_s)} (was {duration(before.total_s)})."
    )
    shorter, longer = sorted((before.answer_tokens, lane.answer_tokens))
    if longer > _OTHER_LENGTH_RATIO * shorter:  # or the end would pass for the fix's effect
        tokens = counted(lane.answer_tokens, "token")
        sentences.append(f"It has {tokens} (was {count(before.answer_tokens)}).")
    if before.checks and lane.checks:
        was, now = before.checks.queueing.streams, lane.checks.queueing.streams
        if was and now and was != now:
            sentences.append(f"It serves {now} at once (was {was}).")
    return " ".join(sentences)


def _notes(found: DiagnosisFindings, lane: LaneFindings) -> Iterator[str]:
    if found.state in _UNFINISHED:
        yield _UNFINISHED[found.state]
    if lane.failed:
        yield f"{lane.failed} of its {lane.requests} requests failed. {lane.error}"
    yield from (WARNINGS[code][1] for code in lane.doubts)
    if lane.checks and (crowd := lane.checks.queueing).slows_when_crowded:
        yield (
            f"With {crowd.most_served} requests at once, each is written at "
            f"{percent(round(crowd.crowded_speed_share or 0, 2))} of its speed alone."
        )


def sharing_sentence(found: DiagnosisFindings) -> str:
    """Empty unless several lanes were tried together."""
    if not found.sharing:
        return ""
    names = saved_names(found.run.plan, found.run.lanes)
    if not (slowed := [each for each in found.sharing if each.is_slowed]):
        return "The lanes do not slow each other down: each is as quick beside the others as alone."
    who = listed(names[each.lane] for each in slowed)
    worst = max(slowed, key=lambda each: each.together_s / (each.alone_s or 1))
    verdict = "slow each other down" if len(slowed) > 1 else "is slowed by the other lanes"
    return (
        f"{who} {verdict}: a reply that takes {duration(worst.alone_s)} alone takes "
        f"{duration(worst.together_s)} in a race. They probably share a server, so race them one "
        "at a time."
    )


def summary_line(found: DiagnosisFindings) -> str:
    """For a list of diagnoses."""
    names = [CAUSE_NAMES[each.cause].lower() for lane in found.lanes for each in lane.causes]
    if any(each.is_slowed for each in found.sharing):
        names.append("lanes slow each other down")
    if any(lane.error and not lane.checks for lane in found.lanes):
        names.append("no answer")
    if found.state != "complete" and not names:
        return "Nothing so far"
    return _capital(", ".join(dict.fromkeys(names)) or "no cause")
