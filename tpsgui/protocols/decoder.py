"""What all stream decoders share: bytes and their arrival time go in, events come out."""

import json
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from tpsgui.measure.events import REASONING_PHASES, Detail, Event, Finish, Phase, Text, Usage
from tpsgui.protocols.errors import StreamError, describe_body, error_in_stream, error_text
from tpsgui.protocols.fields import Json, at, parse, string_at, well_formed
from tpsgui.protocols.framing import ServerEvent, ServerEvents
from tpsgui.protocols.kept_state import KeptState
from tpsgui.protocols.repeats import ReasoningCopies, Repeats
from tpsgui.protocols.server_timings import header_timings
from tpsgui.protocols.think_tags import ThinkTags, without_outer_tags
from tpsgui.protocols.tool_calls import StreamedCall, ToolCalls, arguments_text

# These models send a summary of their reasoning by every route, whatever the field is called.
_SUMMARISING_MODELS = re.compile(r"claude|gemini|grok-(4\.[3-9]|[5-9])", re.IGNORECASE)
_TOKEN_LIMIT = re.compile(r"length|max_(output_)?tokens|context_window", re.IGNORECASE)
_FILTERED = re.compile(
    r"filter|safety|refusal|recitation|blocklist|prohibited|spii|guardrail|sensitive", re.IGNORECASE
)
_FAILED = re.compile(
    r"error|abort|fail|time_?out|cancel|overload|insufficient|malformed|unexpected|^other$"
    r"|missing_|too_many",
    re.IGNORECASE,
)
_SOUNDS_LIKE_AN_ERROR = re.compile(
    r"error|exception|fail|timed? ?out|unavailable|overload|exceeded|^a web page", re.IGNORECASE
)
_ERROR_EVENT = re.compile(r"error|exception", re.IGNORECASE)
_OUTPUT_COUNTS = ("output_tokens", "reasoning_tokens", "billed_output_tokens", "cost_usd")
_LONGEST_NAME = 200
_USUAL_KEYS = {"id", "object", "created", "model", "choices", "usage", "system_fingerprint"}
_CHUNK = "chat.completion.chunk"


def reports_an_error(body: Any) -> bool:
    """The shapes that servers and gateways give an error under HTTP 200, in any protocol."""
    if isinstance(body, list):
        return any(isinstance(entry, dict) and reports_an_error(entry) for entry in body)
    if isinstance(body, dict) and body.keys() <= _USUAL_KEYS and body.get("object") == _CHUNK:
        return False
    labels = (string_at(body, name) for name in ("type", "object", "status"))
    codes = (at(body, name) for name in ("code", "status", "status_code", "statusCode"))
    return bool(
        any(at(body, name) for name in ("error", "errors", "error_message", "error_msg", "detail"))
        or any(label.lower().endswith(("error", "exception")) for label in labels)
        or any(type(code) is int and code >= 400 for code in codes)
        or at(body, "base_resp", "status_code")  # MiniMax
        or at(body, "success") is False
    )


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
        self._copies = ReasoningCopies()
        self._calls = ToolCalls()
        self._kept = KeptState()
        self._repeats: dict[tuple[Phase, int], Repeats] = defaultdict(Repeats)
        self._field: tuple[Phase, int] = ("answer", 0)
        """The phase and call of the latest text."""
        self._half_pair = ""
        self._reasoned = self._reasoning_shown = self._refused = self._finished = False
        self._counts: dict[str, Any] = {}
        self._text_since_counts = False
        self._stray_text = ""
        """The latest message that is no part of the protocol. It may be why the reply ended."""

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
        events = self._run(self._read_rest)
        self._release_held_text()
        events += [*self._events, *self._tags.flush()]
        self._events = []
        calls = [call for call in self._calls.all if call.name or call.arguments]
        if calls or "phase" in self._kept.message:
            with suppress(RecursionError):  # the next step then fails with the vendor's own error
                events.append(self._kept.event(self._at_s, calls))
        if self._refused and not self._finished:
            events.append(Finish(self._at_s, "refusal", "filtered"))
        # Models open a reasoning block and leave it empty; a count of 0 then says so.
        if (
            self._reasoned
            and not self._reasoning_shown
            and self._counts.get("reasoning_tokens") != 0
        ):
            events.append(Detail(self._at_s, hidden_reasoning=True))
        if self.error is None and self._stray_text and not self._finished:
            if self._understood:
                self.error = error_in_stream(self._stray_text)
            else:
                self.error = StreamError("bad_response", f"The server sent {self._stray_text}")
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

    def _text(self, phase: Phase, text: str, call: int = 0) -> None:
        if not text:
            return
        if self._half_pair or not text.isascii():
            # Some servers cut an emoji's surrogate pair between two chunks.
            text, self._half_pair = self._half_pair + text, ""
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._half_pair = text[:-1], text[-1]
            if not (text := well_formed(text)):
                return
        if self._field != (phase, call):
            self._release_held_text()
            self._field = (phase, call)
        self._text_since_counts = True
        repeats = self._repeats[self._field]
        if not repeats.passes(text):
            for at_s, piece in repeats.feed(text, self._at_s):
                self._emit(at_s, piece)
        elif phase == "answer" and self._tags.passes(text):
            self._events.append(Text(self._at_s, phase, text))
        else:
            self._emit(self._at_s, text)

    def _release_held_text(self) -> None:
        alone = len(self._repeats) == 1  # or the count is of other text too
        output_tokens = self._counts.get("output_tokens") if alone else None
        if self._field in self._repeats:
            for at_s, piece in self._repeats[self._field].close(output_tokens):
                self._emit(at_s, piece)

    def _emit(self, at_s: float, text: str) -> None:
        phase, call = self._field
        if phase == "answer":
            for event in self._tags.feed(text, at_s):
                thought = event.text if isinstance(event, Text) and event.phase != "answer" else ""
                if not thought or self._copies.is_new("tags", thought):
                    self._events.append(event)
            return
        self._events += self._tags.reasoning_came_apart()
        if phase in REASONING_PHASES:
            if not (text := without_outer_tags(text)) or not self._copies.is_new(phase, text):
                return
            if _SUMMARISING_MODELS.search(self._names[0] + " " + self._requested_model):
                phase = "summary"
            self._reasoning_shown |= phase == "reasoning"
        self._events.append(Text(at_s, phase, text, call=call))

    def _refusal(self, text: str) -> None:
        self._refused |= bool(text)
        self._text("answer", text)

    def _call_piece(
        self, index: object, name: str = "", arguments: Any = None, call_id: str = ""
    ) -> None:
        """Part of a streamed tool call. `index` is the protocol's way of telling calls apart."""
        text = arguments_text(arguments)
        if name or text:
            self._add_to_call(self._calls.call_for(index, call_id, name, text), name, text)

    def _whole_call(self, name: str, arguments: Any, call_id: str) -> StreamedCall:
        call = self._calls.new_call(call_id)
        self._add_to_call(call, name, arguments_text(arguments))
        return call

    def _reasoning_block(self, key: object) -> Json:
        return self._kept.block(key, len(self._calls.all))

    def _add_to_call(self, call: StreamedCall, name: str, arguments: str) -> None:
        if name and name != call.name and not (call.name and call.arguments):
            call.name += name
            self._text("tool_name", name, call.number)
        if arguments and not call.is_repeated_by(arguments):
            if call.arguments == ["{}"] and arguments.lstrip().startswith("{"):
                call.arguments.clear()  # a placeholder, which `Timeline.tool_calls` drops too
            call.arguments.append(arguments)
            self._text("tool_arguments", arguments, call.number)

    def _usage(self, raw: Json, **counts: Any) -> None:
        """A report that zeroes a count, or leaves it out, does not undo an earlier one."""
        for name, earlier in self._counts.items():
            outdated = self._text_since_counts and name in _OUTPUT_COUNTS
            if earlier is not None and not outdated and not counts.get(name):
                counts[name] = earlier
        self._counts, self._text_since_counts = counts, False
        self._events.append(Usage(self._at_s, json.dumps(raw), **counts))

    def _stray(self, message: str) -> None:
        if self._understood and _SOUNDS_LIKE_AN_ERROR.search(message):
            raise error_in_stream(message)
        if not re.fullmatch(r"\W*(ping|pong|keep.?alive|heartbeat|done|ok)?\W*", message, re.I):
            self._stray_text = message

    def _check_for_error(self, body: Any) -> None:
        if reports_an_error(body):
            raise error_in_stream(body)
        if isinstance(body, dict) and (string_at(body, "message") or string_at(body, "msg")):
            self._stray(error_text(body))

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

    def _finish(self, reason: str, explanation: str = "") -> None:
        kind: Literal["complete", "token_limit", "filtered"] = "complete"
        if _TOKEN_LIMIT.search(reason):
            kind = "token_limit"
        elif _FILTERED.search(reason) or self._refused:
            kind = "filtered"
        elif _FAILED.search(reason):
            cause = f'The provider ended the reply with "{reason[:_LONGEST_NAME]}"'
            raise StreamError(
                "stream", ": ".join(filter(None, (cause, explanation or self._stray_text)))
            )
        self._events.append(Finish(self._at_s, well_formed(reason[:_LONGEST_NAME]), kind))
        self.complete = self._finished = True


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
        if event.data == b"[DONE]" and not event.name.startswith("error"):
            self._handle_done_marker()
        elif isinstance(body := parse(event.data), dict):
            self._handle(body, event.name)
            if _ERROR_EVENT.search(event.name):
                raise error_in_stream(body)
            self._check_for_error(body)
        elif _ERROR_EVENT.search(event.name) or reports_an_error(body):
            raise error_in_stream(describe_body(event.data))
        elif event.data.startswith(b"{"):
            first, _, rest = event.data.partition(b"\n")
            if rest and parse(first) is not None:  # the blank line between two events is missing
                self._dispatch_lines(event, terminated)
            elif terminated:  # skipping it could lose text and falsify the speed
                cause = (
                    f"The stream held an event that is not valid JSON: {describe_body(event.data)}"
                )
                raise StreamError("bad_response", cause)
        elif event.data.startswith(b"<") and not self._understood:
            raise StreamError("bad_response", f"The server sent {describe_body(event.data)}")
        elif body is None or isinstance(body, str):
            self._stray(describe_body(event.data))

    def _dispatch_lines(self, event: ServerEvent, terminated: bool) -> None:
        lines = event.data.split(b"\n")
        for number, line in enumerate(lines):
            # An error that is set out over several lines takes up the rest.
            is_rest = line.strip() in (b"{", b"[") and number > 0
            data = b" ".join(lines[number:]) if is_rest else line
            self._dispatch(ServerEvent("", data.strip()), terminated)
            if is_rest or self.done:
                return
