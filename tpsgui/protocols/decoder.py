"""What all stream decoders share: bytes and their arrival time go in, events come out."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Literal

from tpsgui.measure.events import Detail, Event, Finish, Phase, Text, Usage
from tpsgui.protocols.errors import StreamError, describe_body, error_in_stream
from tpsgui.protocols.fields import Json, parse, well_formed
from tpsgui.protocols.framing import ServerEvent, ServerEvents
from tpsgui.protocols.server_timings import header_timings
from tpsgui.protocols.think_tags import ThinkTags

# These models send a summary of their reasoning by every route, whatever the field is called.
_SUMMARISING_MODELS = re.compile(r"claude|gemini", re.IGNORECASE)
_TOKEN_LIMIT = re.compile(r"length|max_(output_)?tokens|context_window", re.IGNORECASE)
_FILTERED = re.compile(
    r"filter|safety|refusal|recitation|blocklist|prohibited|spii|guardrail|sensitive", re.IGNORECASE
)
_LONGEST_NAME = 200


class Decoder(ABC):
    def __init__(self, model: str) -> None:
        self.error: StreamError | None = None
        self.complete = False
        """The protocol's ending was seen. Usage or an error may still follow."""
        self.done = False
        """Nothing more needs reading."""
        self._requested_model = model
        self._names = ("", "")
        self._understood = False
        self._at_s = 0.0
        self._events: list[Event] = []
        self._tags = ThinkTags()
        self._half_pair = ""
        self._reasoned = self._reasoning_shown = False
        self._reasoning_tokens: int | None = None

    def read_headers(self, headers: Mapping[str, str], at_s: float) -> list[Event]:
        """What the response's headers, named in lower case, say of the server."""

        def read() -> None:
            self._served_by("", headers.get("x-inference-provider", ""))  # Hugging Face
            self._timings(header_timings(headers))

        self._at_s = at_s
        return self._run(read)

    def feed(self, data: bytes, at_s: float) -> list[Event]:
        self._at_s = at_s
        return self._run(lambda: self._read(data))

    def close(self) -> list[Event]:
        """Call when reading stops, for any reason. `error` then says whether the reply failed."""
        events = self._run(self._read_rest) + list(self._tags.flush())
        # Models open a reasoning block and leave it empty; a count of 0 then says so.
        if self._reasoned and not self._reasoning_shown and self._reasoning_tokens != 0:
            events.append(Detail(self._at_s, hidden_reasoning=True))
        if self.error is None and not self.complete:
            if self._understood:
                self.error = StreamError("cut", "The stream ended before the reply was complete")
            else:
                self.error = StreamError(
                    "bad_response", "The reply held no events of this protocol"
                )
        return events

    @abstractmethod
    def _read(self, data: bytes) -> None: ...

    @abstractmethod
    def _read_rest(self) -> None:
        """Handle whatever the server left unterminated."""

    def _run(self, step: Callable[[], None]) -> list[Event]:
        try:
            if not self.done:
                step()
        except StreamError as error:
            self.error, self.done = error, True
        except RecursionError:
            self.error, self.done = StreamError("bad_response", "An event is nested too deep"), True
        events, self._events = self._events, []
        return events

    def _text(self, phase: Phase, text: str) -> None:
        if not text:
            return
        # Some servers cut an emoji's surrogate pair between two chunks.
        text, self._half_pair = self._half_pair + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_pair = text[:-1], text[-1]
        if not (text := well_formed(text)):
            return
        if phase == "answer":
            self._events += self._tags.feed(text, self._at_s)
            return
        if _SUMMARISING_MODELS.search(self._names[0] + " " + self._requested_model):
            phase = "summary"
        self._reasoning_shown |= phase == "reasoning"
        self._events += self._tags.reasoning_came_apart()
        self._events.append(Text(self._at_s, phase, text))

    def _usage(self, raw: Json, **counts: Any) -> None:
        self._reasoning_tokens = counts.get("reasoning_tokens")
        self._events.append(Usage(self._at_s, json.dumps(raw), **counts))

    def _served_by(self, model: str, upstream: str = "") -> None:
        model, upstream = model[:_LONGEST_NAME], upstream[:_LONGEST_NAME]
        names = (model or self._names[0], upstream or self._names[1])
        if names != self._names:
            self._names = names
            model, upstream = map(well_formed, names)
            self._events.append(Detail(self._at_s, model, upstream))

    def _timings(self, timings: dict[str, float]) -> None:
        if timings:
            self._events.append(Detail(self._at_s, timings=timings))

    def _hidden_reasoning(self) -> None:
        """The model reasoned. `close` reports that, unless the text itself has come by then."""
        self._reasoned = True

    def _finish(self, reason: str) -> None:
        kind: Literal["complete", "token_limit", "filtered"] = "complete"
        if _TOKEN_LIMIT.search(reason):
            kind = "token_limit"
        elif _FILTERED.search(reason):
            kind = "filtered"
        self._events.append(Finish(self._at_s, well_formed(reason[:_LONGEST_NAME]), kind))
        self.complete = True


class SseDecoder(Decoder):
    """For protocols that send one JSON object in each server-sent event."""

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._framing = ServerEvents()

    @abstractmethod
    def _handle(self, body: Json, event_name: str) -> None:
        """Set `_understood` on meeting anything that belongs to the protocol."""

    def _handle_done_marker(self) -> None:
        self.done = True

    def _read(self, data: bytes) -> None:
        for event in self._framing.feed(data):
            self._dispatch(event, terminated=True)
            if self.done:
                return

    def _read_rest(self) -> None:
        for event in self._framing.close():
            self._dispatch(event, terminated=False)

    def _dispatch(self, event: ServerEvent, terminated: bool) -> None:
        if event.data == b"[DONE]":
            self._handle_done_marker()
        elif isinstance(body := parse(event.data), dict):
            self._handle(body, event.name)
            if event.name == "error":
                raise error_in_stream(body)
        elif event.name == "error":
            raise error_in_stream(describe_body(event.data))
        elif event.data.startswith(b"{"):
            if terminated:  # skipping it could lose text and falsify the speed
                raise StreamError("bad_response", "The stream held an event that is not valid JSON")
        elif event.data.startswith(b"<") and not self._understood:
            raise StreamError("bad_response", f"The server sent {describe_body(event.data)}")
