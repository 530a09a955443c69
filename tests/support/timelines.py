"""Timelines with made-up timestamps. Each " word" is one token, one word and five characters."""

from collections import defaultdict

from msgspec.structs import replace

from tpsgui.measure.counting import TextCounter, estimate_tokens
from tpsgui.measure.events import End, Finish, Sent, Text, Usage, WasReasoning
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.racing.snapshot import LaneProgress


def stream(first_s, tokens_per_s, tokens, phase="answer", chunk=1):
    return [
        Text(first_s + done / tokens_per_s, phase, " word" * chunk)
        for done in range(0, tokens, chunk)
    ]


def usage(output_tokens, reasoning_tokens=None, **counts):
    return Usage(
        0.0, "{}", output_tokens=output_tokens, reasoning_tokens=reasoning_tokens, **counts
    )


def ending(kind="complete"):
    return [Finish(0.0, kind, kind), End(0.0, "ok")]


def timeline(*parts, label="lane", count_tokens=estimate_tokens, **fields):
    """Parts are events or lists of them. An event at time 0 happens with the one before it."""
    events = [Sent(0.0, "2026-01-01T00:00:00+00:00", 0.05)]
    counters = defaultdict(lambda: TextCounter(count_tokens))
    for part in parts:
        for event in part if isinstance(part, list) else [part]:
            events.append(replace(event, at_s=event.at_s or events[-1].at_s))
            if isinstance(event, Text):
                counters[event.phase].count(events[-1])
            elif isinstance(event, WasReasoning):
                counters.pop("answer", None)
    fields = {"vocabulary": True} | fields
    return Timeline(Lane("test", label), label, Prompt("Say words."), events=events, **fields)


def finished(first_s, tokens_per_s, tokens, **fields):
    return timeline(stream(first_s, tokens_per_s, tokens), usage(tokens), ending(), **fields)


def progress_at(whole, now_s):
    """The lane as it stood at that moment."""
    progress = LaneProgress(replace(whole, events=[e for e in whole.events if e.at_s <= now_s]))
    progress.now_s = progress.now_s or now_s
    return progress


def figures(*parts, **fields):
    return figures_of(Tally.of(timeline(*parts, **fields)))
