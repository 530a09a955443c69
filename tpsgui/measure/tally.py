"""A timeline folded up event by event, so that a live frame costs the same at any length."""

from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from tpsgui.measure.arrivals import Arrivals
from tpsgui.measure.counting import estimate_tokens, sampled_tokens
from tpsgui.measure.events import (
    REASONING_PHASES,
    TOOL_PHASES,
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

if TYPE_CHECKING:
    from tpsgui.measure.figures import Figures


class Tally:
    def __init__(self, timeline: Timeline) -> None:
        """Starts empty. Of the timeline it takes only what was asked."""
        self.vocabulary = timeline.vocabulary
        self.prompt = timeline.prompt
        self.has_ceiling = timeline.has_ceiling
        self.effort = timeline.lane.effort
        self._prompt_tokens = timeline.prompt_tokens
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
        """Prose and tool calls, from the first text that is not blank.

        While a reply has nothing else, this is `text` itself, which halves a load's tallies.
        """
        self.calls: set[int] = set()
        self.call_done_s: float | None = None
        self.summarised = False
        self.figures: Figures | None = None
        """Set where a measuring process worked them out, and passed on the text only joined."""
        self._leading_blanks: list[Text] = []

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        tally = cls(timeline)
        for event in timeline.events:
            tally.add(event)
        return tally

    @property
    def succeeded(self) -> bool:
        return self.end is not None and self.end.status == "ok"

    @cached_property
    def prompt_tokens(self) -> int:
        """Standard tokens sent, or 0 if that is not known."""
        if self._prompt_tokens is not None:
            return self._prompt_tokens
        return sampled_tokens(self.prompt.all_text(), estimate_tokens)

    def add(self, event: Event) -> None:
        if type(event) is Text:  # nearly every event, and `match` is slow
            self._add_text(event)
            return
        match event:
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
                self._part_answer_from_text()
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
        if is_reasoning := event.phase in REASONING_PHASES:
            self._part_answer_from_text()
        elif not (self.text.times_s or event.blank):
            self.answer = self.text
        self.text.add(event)
        if event.phase in TOOL_PHASES:
            self.calls.add(event.call)
            self.call_done_s = max(self.call_done_s or 0.0, event.at_s)
        if self.answer is self.text:
            return
        if is_reasoning:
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

    def _part_answer_from_text(self) -> None:
        if self.answer is self.text:
            self.answer = deepcopy(self.text)
