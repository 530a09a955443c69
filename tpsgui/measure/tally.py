"""A timeline folded up event by event, so that a live frame costs the same at any length."""

from typing import Self

from msgspec.structs import replace

from tpsgui.measure.arrivals import Arrivals
from tpsgui.measure.events import (
    Detail,
    End,
    Event,
    Finish,
    Headers,
    Notice,
    Sent,
    Text,
    Usage,
    WasReasoning,
)
from tpsgui.measure.timeline import Timeline


class Tally:
    def __init__(self, vocabulary: bool) -> None:
        self.vocabulary = vocabulary
        self.sent: Sent | None = None
        self.headers: Headers | None = None
        self.usage: Usage | None = None
        self.finish: Finish | None = None
        self.end: End | None = None
        self.detail = Detail(0.0)
        self.notices: list[Notice] = []
        self.text = Arrivals()
        self.reasoning = Arrivals()
        self.answer = Arrivals()
        """Starts at the first answer text that is not blank."""
        self.summarised = False
        self._leading_blanks: list[Text] = []

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        tally = cls(timeline.vocabulary)
        for event in timeline.events:
            tally.add(event)
        return tally

    @property
    def succeeded(self) -> bool:
        return self.end is not None and self.end.status == "ok"

    def add(self, event: Event) -> None:
        match event:
            case Text():
                self._add_text(event)
            case Sent():
                self.sent = event
            case Headers():
                self.headers = event
            case Usage():
                self.usage = event
            case Finish():
                self.finish = event
            case End():
                self.end = event
            case Notice():
                self.notices.append(event)
            case WasReasoning():
                self.reasoning, self.answer, self._leading_blanks = self.answer, Arrivals(), []
            case Detail():
                self.detail = Detail(
                    event.at_s,
                    event.model or self.detail.model,
                    event.upstream or self.detail.upstream,
                    self.detail.timings | event.timings,
                    event.hidden_reasoning or self.detail.hidden_reasoning,
                )

    def _add_text(self, event: Text) -> None:
        self.text.add(event)
        if event.phase != "answer":
            self.summarised |= event.phase == "summary"
            self.reasoning.add(event)
        elif self.answer:
            self.answer.add(event)
        elif event.blank:
            # A model can send a line break and then think. That wait is not answering time.
            self._leading_blanks.append(event)
        else:
            for early in (*self._leading_blanks, event):
                self.answer.add(replace(early, at_s=event.at_s))
