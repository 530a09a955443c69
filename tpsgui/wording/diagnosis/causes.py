"""Each cause in words: its sentence, its chart, its remedy, and how it reads once ruled out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from tpsgui.diagnosis.buffering import BufferingCheck
from tpsgui.diagnosis.cold_start import ColdStartCheck
from tpsgui.diagnosis.decoding import SLOW_TOKENS_PER_S, DecodingCheck
from tpsgui.diagnosis.findings import TimePart
from tpsgui.diagnosis.network import NetworkCheck
from tpsgui.diagnosis.prefill import PrefillCheck
from tpsgui.diagnosis.queueing import QueueingCheck
from tpsgui.diagnosis.reasoning import ReasoningCheck
from tpsgui.diagnosis.verdict import Cause, CauseCheck
from tpsgui.text.formatting import count, duration, rate
from tpsgui.text.phrases import counted
from tpsgui.wording.chart import Axis, Callout, Chart, Colour, Limit, Series

CAUSE_NAMES: dict[Cause, str] = {
    "network": "Network",
    "cold_start": "Cold start",
    "prefill": "Reading the prompt",
    "reasoning": "Reasoning",
    "buffering": "Buffering",
    "queueing": "Queueing",
    "decoding": "Slow writing",
}
COLOURS: dict[TimePart, Colour] = {
    "network": 3,
    "cold_start": 7,
    "prefill": 1,
    "reasoning": 2,
    "buffering": "danger",
    "queueing": 4,
    "decoding": 0,
    "waiting": "muted",
}
_SECONDS = Axis(unit="s")


@dataclass(frozen=True)
class CauseWords:
    clause: str
    """Stands alone as a headline, or after "Also,"."""
    title: str
    chart: Chart
    evidence: str
    """What was measured."""
    remedy: str
    suspicion: str = ""
    """What goes beyond the measurements."""


@dataclass(frozen=True)
class Cleared:
    name: str
    figure: str
    fact: str

    @property
    def brief(self) -> str:
        return f"{self.name}, {self.figure}" if self.figure else self.name


def _about(speed: float | None) -> str:
    return f"{float(f'{speed or 0:.2g}'):,.0f}"


def _one_by_one(
    cause: Cause, note: str, values: Sequence[float], y: Axis = _SECONDS, *limits: Limit
) -> Chart:
    series = [Series(COLOURS[cause], [*enumerate(values, 1)], style="line_and_dots")]
    x = Axis(form="whole", low=0.7, high=len(values) + 0.3)
    return Chart(cause, "", x, y, series, note, limits=limits)


@singledispatch
def cause_words(check: CauseCheck) -> CauseWords:
    raise TypeError(check)


@cause_words.register
def _network(check: NetworkCheck) -> CauseWords:
    if check.is_mostly_redirect:
        return CauseWords(
            f"a redirect adds {duration(check.redirect_s)} to every request",
            "The request is redirected",
            _one_by_one("network", "Time until it leaves again, try by try", check.times_s),
            f"It is sent on to another address after {duration(check.redirect_s)}.",
            "Correct the base URL. Race the lane, and its warning gives the new path.",
        )
    note = "Time to connect, for each connection"
    if check.standing == "suspected":
        note = "Time to the reply's headers, request by request"
    chart = _one_by_one("network", note, check.times_s)
    title = f"The way there and back takes {duration(check.time_s)}"
    remedy = "Keep connections open, use a nearer region, and go round any proxy (NO_PROXY)."
    detour = f" A redirect adds {duration(check.redirect_s)}." if check.redirect_s else ""
    if check.standing == "measured":
        return CauseWords(
            f"the network takes {duration(check.time_s)} of the request",
            title,
            chart,
            f"Connecting takes {duration(check.connect_s)}, and a round trip about "
            f"{duration(check.round_trip_s)}.{detour}",
            remedy,
        )
    return CauseWords(
        f"the network probably takes {duration(check.time_s)} of the request",
        title,
        chart,
        f"On a new connection, even the reply's headers take {duration(check.time_s)}.",
        remedy,
        "The connection ends nearby, so the delay lies beyond a tunnel or a gateway, or in it.",
    )


@cause_words.register
def _cold_start(check: ColdStartCheck) -> CauseWords:
    took = duration(check.time_s)
    chart = _one_by_one("cold_start", "Time to first token, try by try", check.waits_s)
    if check.recurs:
        return CauseWords(
            f"it loads the model again for every request, which takes {took}",
            "The model is loaded every time",
            chart,
            f"The server reports {took} of loading in each try.",
            "Raise keep_alive in Ollama, and check that no other model pushes this one out.",
        )
    remedy = "Keep the model loaded (keep_alive in Ollama), or send a request ahead of time."
    if check.standing == "measured":
        return CauseWords(
            f"the first request waited {took} for the model to load",
            "The model had to be loaded first",
            chart,
            f"The server reports {took} of loading for the first try.",
            remedy,
        )
    return CauseWords(
        f"the first request waited {took} longer, probably for a cold start",
        "The first request is the slow one",
        chart,
        f"The first try waited {took} longer than the others.",
        remedy,
        "The model was loading or waking. One slow request can also be chance.",
    )


@cause_words.register
def _prefill(check: PrefillCheck) -> CauseWords:
    series = [Series(COLOURS["prefill"], check.waits_s, style="line_and_dots")]
    callouts, took = [], duration(check.time_s)
    if check.repeat_wait_s is not None:
        again = (check.repeat_tokens, check.repeat_wait_s)
        series.append(Series("text", [again], style="rings", weight=1.1, hover_name="Sent again"))
        outcome = duration(check.repeat_wait_s) if check.caches else "no faster"
        callouts.append(Callout(again, f"Sent again: {outcome}"))
    note = "Time to first token, by prompt length"
    chart = Chart("prefill", "", Axis(unit="tokens"), _SECONDS, series, note, callouts=callouts)
    evidence = (
        f"It reads {_about(check.tokens_per_s)} tokens a second, and your prompt has "
        f"{count(check.prompt_tokens)}."
    )
    if check.caches is False:
        return CauseWords(
            f"it reads your whole prompt again every time, which takes {took}",
            "Long prompts are slow, and not cached",
            chart,
            evidence,
            "Turn on prompt caching, and keep the start of the prompt the same.",
        )
    return CauseWords(
        f"reading your prompt takes {took}{' unless it is cached' if check.caches else ''}",
        "Long prompts are slow until cached" if check.caches else "Long prompts are slow",
        chart,
        evidence,
        "Keep the start of the prompt the same, and ask for caching if the vendor needs that.",
    )


@cause_words.register
def _reasoning(check: ReasoningCheck) -> CauseWords:
    chart = _one_by_one("reasoning", "Time spent reasoning, try by try", check.times_s)
    tokens, is_measured = counted(check.tokens, "token"), check.standing == "measured"
    unseen = " unseen" if check.is_hidden else ""
    return CauseWords(
        f"it {'' if is_measured else 'probably '}reasons{unseen} for {duration(check.time_s)} "
        "before it answers",
        f"It reasons{unseen} before it answers",
        chart,
        f"It counts {tokens} that it never sends."
        if check.is_hidden
        else f"It writes {tokens} of reasoning first.",
        "Lower the lane's reasoning effort, or turn thinking off.",
        "" if is_measured else "They are reasoning, and take their share of the time.",
    )


@cause_words.register
def _buffering(check: BufferingCheck) -> CauseWords:
    points = [(0.0, 0), *check.arrivals, (1.03 * check.arrivals[-1][0], check.arrivals[-1][1])]
    series = [Series(COLOURS["buffering"], points, style="steps")]
    chart = Chart("buffering", "", _SECONDS, Axis(), series, "Tokens received, over time")
    remedy = "Turn off buffering and compression for this route."
    suspicion = "A proxy or a content filter holds the text."
    if check.proxy:
        suspicion = f"The reply's headers name {check.proxy}, which may be what holds it."
    if check.proxy in ("nginx", "openresty"):
        remedy = "Set proxy_buffering off for this route."
    if check.lumps == 1:
        return CauseWords(
            "something on the way holds the whole reply back until it is complete",
            "The text arrives all at once",
            chart,
            "Nothing arrives until the last token is written.",
            remedy,
            suspicion,
        )
    return CauseWords(
        f"something on the way holds the text back for {duration(check.gap_s)} at a time",
        f"Text arrives in lumps, {duration(check.gap_s)} apart",
        chart,
        f"It comes in {check.lumps} lumps, so the first word is {duration(check.time_s)} late.",
        remedy,
        suspicion,
    )


@cause_words.register
def _queueing(check: QueueingCheck) -> CauseWords:
    streams, extra = check.streams, duration(check.time_s)
    series = [Series(COLOURS["queueing"], check.waits_s, style="line_and_dots")]
    limits = [Limit(streams + 0.5, "x", f"Waits begin above {streams}", "muted")] if streams else []
    at_once = Axis(unit="at once", form="whole", low=0.7, high=check.waits_s[-1][0] + 0.3)
    note = "Longest wait for a first token, by requests at once"
    chart = Chart("queueing", "", at_once, _SECONDS, series, note, limits=limits)
    remedy = "Give the server more slots (--parallel, OLLAMA_NUM_PARALLEL), or add a server."
    if streams is None:
        return CauseWords(
            "requests sent at once probably queue",
            "Some requests wait for others",
            chart,
            f"In larger batches, some wait {extra} or more until others have ended.",
            remedy,
            "There is a queue, but the number served at once varied.",
        )
    served = "one request at a time" if streams == 1 else f"{streams} requests at once"
    return CauseWords(
        f"it serves {served}, and any more have to wait",
        f"It serves {served}",
        chart,
        f"One more waits until another has ended: {extra} longer, even with short replies.",
        remedy,
    )


@cause_words.register
def _decoding(check: DecodingCheck) -> CauseWords:
    speed, usual = check.tokens_per_s or 0.0, check.usual_tokens_per_s
    limits = [Limit(usual, title="Its usual speed", colour="muted")] if usual else []
    if not check.is_below_usual:
        limits = [Limit(SLOW_TOKENS_PER_S, title="Slow below this", colour="muted")]
    note = "Tokens a second, try by try"
    chart = _one_by_one("decoding", note, check.speeds or [speed], Axis(), *limits)
    if check.is_below_usual:
        return CauseWords(
            f"it writes {rate(speed)} tokens a second, where it usually writes {rate(usual)}",
            "It writes at under half its usual speed",
            chart,
            f"Writing the answer takes {duration(check.time_s)}.",
            "Look for other load on the server, or a change of model or hardware.",
        )
    is_measured = check.standing == "measured"
    return CauseWords(
        f"it {'' if is_measured else 'probably '}writes only {rate(speed)} tokens a second",
        "It writes slowly",
        chart,
        f"{'Writing the' if is_measured else 'The whole'} answer takes {duration(check.time_s)}.",
        "Check that the model fits in the GPU's memory, or use a smaller or quantised one.",
        "" if is_measured else "That time goes on writing. It may be a long wait instead.",
    )


def cleared_words(check: CauseCheck) -> Cleared:
    """For a check that found no cause."""
    figure = fact = ""
    match check:
        case QueueingCheck(refused_at=int(size)):
            figure, fact = (
                f"it refuses some of {size} at once",
                f"It refuses some of {size} at once",
            )
        case _ if check.standing == "unknown":
            pass
        case NetworkCheck():
            figure = duration(check.time_s)
            fact = f"It takes {figure}{', with a redirect' if check.redirect_s else ' in all'}"
        case ColdStartCheck():
            fact = "The first request is not clearly slower"
        case PrefillCheck(tokens_per_s=float(speed)):
            figure = f"{duration(check.time_s)}"
            fact = f"Yours takes {figure}, at {_about(speed)} tokens a second"
        case PrefillCheck():
            fact = f"{count(check.waits_s[-1][0])} tokens add no clear wait"
        case ReasoningCheck():
            fact = f"It reasons for {duration(check.time_s)}" if check.tokens else "There is none"
        case BufferingCheck():
            fact = "The text flows as it is written"
        case QueueingCheck():
            figure = f"up to {check.most_served} at once"
            fact = f"None of {check.most_served} at once has to wait"
        case DecodingCheck(tokens_per_s=float(speed)):
            figure, fact = f"at {rate(speed)} tokens/s", f"It writes {rate(speed)} tokens a second"
        case DecodingCheck():
            fact = "The whole reply comes too soon for that"
    return Cleared(CAUSE_NAMES[check.cause], figure, fact)
