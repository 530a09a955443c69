"""Does the work of each token in the measuring process, so that its parent has none to do.

A run of text events travels as one joined event, beside the JSON in which the history keeps the
run. The joined event has the run's text and counts, and the time of its last piece.
"""

import itertools
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from tpsgui.engine.messages import Packing, Report
from tpsgui.measure.events import End, Event, Sent, Text
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline

_TEXTS_BETWEEN_MERGES = 256


class Packer:
    def __init__(self, packing: Packing) -> None:
        self._packing = packing
        self._tally = Tally(packing.timeline)
        self._merged_at_texts = 0

    def add(self, events: list[Event]) -> None:
        """Their text has been counted."""
        for event in events:
            if type(event) is Sent:  # a request that is sent again starts afresh
                self._tally = Tally(self._packing.timeline)
            self._tally.add(event)
        tally = self._tally
        if len(tally.text) > self._merged_at_texts + _TEXTS_BETWEEN_MERGES:
            self._merged_at_texts = len(tally.text)
            # Or a long reply's figures would take long enough to delay other streams' stamps.
            for arrivals in (tally.text, tally.reasoning) if tally.reasoning else ():
                arrivals.merged()
            tally.answer.merged()

    def pack(self, report: Report) -> None:
        """Its events have been added."""
        events, report.events = report.events, []
        for kind, run in itertools.groupby(events, _kind_of_text):
            if kind is None:
                report.events += run
                continue
            texts: list[Text] = list(run)  # type: ignore[arg-type]
            report.events.append(_joined(texts))
            if self._packing.private:
                for text in texts:
                    text.text = ""
            report.packed_texts.append(msgspec.json.encode(texts)[1:-1])
        if isinstance(events[-1], End):
            report.figures = figures_of(self._tally)


def _kind_of_text(event: Event) -> object:
    return (event.phase, event.call) if type(event) is Text else None


def _joined(texts: list[Text]) -> Text:
    return replace(
        texts[-1],
        text="".join([each.text for each in texts]),
        characters=sum([each.characters for each in texts]),
        words=sum([each.words for each in texts]),
        standard_tokens=sum([each.standard_tokens for each in texts]),
        blank=all(each.blank for each in texts),
    )


def for_saving(timeline: Timeline, packed_texts: Sequence[bytes]) -> Timeline:
    """With the JSON of each run in place of its joined event. It is fit only to be encoded."""
    runs = map(msgspec.Raw, packed_texts)
    events = [next(runs) if type(event) is Text else event for event in timeline.events]
    return replace(timeline, events=events)
