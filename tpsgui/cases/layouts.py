"""Turning a row of a prompt file into a case, in whichever known layout it comes."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from tpsgui.cases.bodies import BodyReader
from tpsgui.cases.data_sets import as_text, expected_of, question_of
from tpsgui.cases.dialects import chat_body, holds_request
from tpsgui.cases.exports import EXPORT_HEADINGS, Envelope, export_envelope, plain_envelope
from tpsgui.cases.pasted import PastedRequest
from tpsgui.cases.replies import read_response, reply_text
from tpsgui.cases.rows import (
    Fields,
    Row,
    UnknownLayout,
    Unusable,
    is_blank,
    plain_name,
    plain_number,
    unpacked,
)
from tpsgui.cases.traces import TRACES, TraceLayout, read_trace_row
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.fields import Json, at, list_at, string_at
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MB

_TEXT_FIELDS = ("prompt", "prompts", "question", "instruction")
_ID_FIELDS = ("id", "custom_id", "question_id")
_REQUEST_FIELDS = ("body", "request", "request_body", "payload", "inputs", "input", "kwargs")
_VARIABLE = re.compile(r"\{\{ *[A-Za-z_][\w.]{0,60} *\}\}")
_CUT_SIGNS = ("litellm_truncated", "<truncated due to size exceeding limit>")
_REDACTION_SIGNS = ("redacted-by-litellm", "REDACTED_BY_LITELM", "__REDACTED__")
_ONLY_A_REDACTION = re.compile(
    r"\s*[\[<*]+ ?(redacted|masked|fully masked|hidden) ?[\]>*]+\s*", re.I
)
_TEXT_SHARED_AT_ONCE = 8 * MB


class Entry(NamedTuple):
    """A row that was understood. Without a case, its envelope says why it is left out."""

    case: Case | None
    envelope: Envelope
    size_bytes: int = 0
    """Of the case's text, which is a better guide to its tokens than characters are."""


def heading_sets(fields: Sequence[str]) -> list[set[str]]:
    """A table's header has all the headings of one of these."""
    if fields:
        return [set(map(plain_name, fields))]
    traces = [{"timestamp", each.input_field, each.output_field} for each in TRACES]
    texts = ({name} for name in (*_TEXT_FIELDS, "messages", "text_input"))
    return [*texts, *traces, *EXPORT_HEADINGS]


def text_fields(value: object, depth: int = 3) -> list[str]:
    """The fields that could hold a prompt, with dots between the names of nested ones."""
    names = []
    for name, inner in value.items() if isinstance(value, dict) else ():
        if isinstance(inner, str) or holds_request(inner) or string_at(inner, 0):
            names.append(name)
        elif depth:
            names += (f"{name}.{each}" for each in text_fields(inner, depth - 1))
    return names


def _loggers_mark(text: str) -> Unusable | None:
    if any(map(text.__contains__, _CUT_SIGNS)):
        return Unusable("The logger cut the request short", "cut short by the logger")
    if any(map(text.__contains__, _REDACTION_SIGNS)):
        return Unusable("The logger redacted the request", "redacted by the logger")
    return None


class RowReader:
    """Raises UnknownLayout for a row in no known layout, and UserError for a doubtful value."""

    def __init__(self, fields: Sequence[str], note: Callable[[str], None], keeps_cases: bool):
        """Equal texts are held once. Unless the caller `keeps_cases`, only the latest are."""
        self.has_met_requests = False
        """Whether it has met whole requests, as a log holds."""
        self._fields, self._note, self._keeps_cases = fields, note, keeps_cases
        self._bodies, self._shared_characters = BodyReader(), 0

    def read(self, row: Row) -> Entry:
        envelope = Envelope()
        try:
            if isinstance(row.value, PastedRequest):
                case = self._pasted(row.value)
            elif export := self._export(row):
                self.has_met_requests, envelope = True, export
                case = self._exported(export)
            else:
                fields = self._fields_of(row)
                envelope = plain_envelope(fields, self._note)
                case = self._case(fields, envelope)
            return self._finished(case, envelope)
        except Unusable as fault:
            envelope.refusal = envelope.refusal or fault
            return Entry(None, envelope)

    def _export(self, row: Row) -> Envelope | None:
        if self._fields or not isinstance(row.value, dict):
            return None
        return None if string_at(row.value, "prompt") else export_envelope(row.value)

    def _pasted(self, request: PastedRequest) -> Case:
        self.has_met_requests = True
        for name in request.left_out:
            self._note(f"Not sent: {name}")
        return Case(request.prompt)

    def _exported(self, envelope: Envelope) -> Case:
        if envelope.refusal:
            raise envelope.refusal
        return replace(self._request(envelope.request, envelope), id=envelope.id)

    def _fields_of(self, row: Row) -> Fields:
        if isinstance(row.value, str):
            return Fields(row._replace(value={(*self._fields, "prompt")[0]: row.value}))
        if not isinstance(row.value, dict):
            raise UnknownLayout("It is neither text nor an object.", [])
        return Fields(row)

    def _finished(self, case: Case, envelope: Envelope) -> Entry:
        text = case.prompt.all_text()
        if refusal := envelope.refusal or (self.has_met_requests and _loggers_mark(text)):
            raise refusal
        try:
            size_bytes = len(text) if text.isascii() else len(text.encode())
        except UnicodeEncodeError:
            raise UserError("The prompt is not UTF-8 text. Save the file as UTF-8.") from None
        if size_bytes > MAX_PROMPT_BYTES:
            raise UserError(f"The prompt is over the {MAX_PROMPT_BYTES // MB} MB limit.")
        if "{{" in text and (variable := _VARIABLE.search(text)):
            self._note(f"Sent as written: the unfilled variable {variable[0]}")
        if envelope.response is not None:
            reply, counts = read_response(envelope.response)
            envelope.counts = envelope.counts.otherwise(counts)
            if reply and not _loggers_mark(reply_text(reply)):
                case = replace(case, reply=reply)
        images = sum(len(each.base64) for turn in case.prompt.messages for each in turn.images)
        self._shared_characters += len(text) + images + 100
        if self._shared_characters > _TEXT_SHARED_AT_ONCE and not self._keeps_cases:
            self._bodies, self._shared_characters = BodyReader(), 0
        return Entry(case, envelope, size_bytes)

    def _case(self, fields: Fields, envelope: Envelope) -> Case:
        if len(fields.names) == 1:  # most of a long list of prompts needs nothing below
            return self._in_layout(fields, envelope)
        id_field = next((name for name in _ID_FIELDS if name in fields), "id")
        is_chosen = id_field in map(plain_name, self._fields)
        case_id = None if is_chosen else fields.take(id_field)
        expected = expected_of(fields)
        if "at_s" in fields:
            envelope.at_s = plain_number("at_s", fields.take("at_s"))
            envelope.lacks_time_unit = False
        case = self._in_layout(fields, envelope)
        for name, value in fields.unused.items():
            if not is_blank(value):
                self._note(f'Not used: "{name.strip()[:60]}"')
        return replace(
            case,
            id="" if case_id is None else str(case_id).strip(),
            expected=case.expected if expected is None else expected,
        )

    def _in_layout(self, fields: Fields, envelope: Envelope) -> Case:
        if self._fields:
            return self._chosen(fields, envelope)
        for layout in TRACES:
            if layout.output_field in fields and "timestamp" in fields:
                return self._traced(fields, layout, envelope)
        if "text_input" in fields:
            return self._traced(fields, TRACES[0], envelope)
        return self._with_text(fields, envelope)

    def _with_text(self, fields: Fields, envelope: Envelope) -> Case:
        in_table = fields.row.in_table
        if "prompt" in fields and (in_table or not isinstance(fields.peek("prompt"), dict)):
            if isinstance(fields.peek("prompt"), list):
                return self._messages(fields.take("prompt"), fields, envelope)
            return self._question(fields.text("prompt"), fields, is_whole=True)
        if "messages" in fields:
            return self._messages(unpacked(fields.take("messages")), fields, envelope)
        if "conversations" in fields:
            return self._messages(_sharegpt(fields.take("conversations")), fields, envelope)
        if "instruction" in fields:  # Alpaca, Dolly
            parts = (fields.text("instruction"), fields.text("input"), fields.text("context"))
            return self._question("\n\n".join(filter(None, parts)), fields, is_whole=True)
        if holds_request(fields.row.value):
            body, fields.unused = fields.unused, {}
            return self._request(body, envelope)
        if "turns" in fields:
            return self._first_turn(fields)
        if "question" in fields:
            return self._question(fields.text("question"), fields, is_whole=False)
        if in_table and "prompts" in fields:
            return self._plain(fields.text("prompts"), fields)
        for name in (name for name in _REQUEST_FIELDS if name in fields):
            if holds_request(request := unpacked(fields.peek(name))):
                fields.take(name), fields.take("method"), fields.take("url")  # as in OpenAI Batch
                return self._request(request, envelope)
        raise UnknownLayout('It has no "prompt".', text_fields(fields.row.value))

    def _chosen(self, fields: Fields, envelope: Envelope) -> Case:
        values = [self._chosen_value(fields, name) for name in self._fields]
        if len(values) > 1:
            return self._plain("\n\n".join(filter(None, map(as_text, values))), fields)
        value = unpacked(values[0]) if holds_request(unpacked(values[0])) else values[0]
        if isinstance(value, list):
            return self._messages(value, fields, envelope)
        if holds_request(value):
            return self._request(value, envelope)
        if not isinstance(value, str | None):
            raise UserError(f'"{self._fields[0]}" is not text.')
        return self._plain((value or "").strip(), fields)

    @staticmethod
    def _chosen_value(fields: Fields, chosen: str) -> Any:
        if (name := plain_name(chosen)) in fields:
            return fields.text(name) if fields.row.in_table else fields.take(name)
        outer, *inner = chosen.split(".")
        if (value := at(fields.take(plain_name(outer)), *inner)) is None:
            raise UnknownLayout(f'It has no "{chosen}".', text_fields(fields.row.value))
        return value

    def _plain(self, text: str, fields: Fields) -> Case:
        if not text:
            raise Unusable("The prompt is empty.", "without a request")
        return Case(Prompt(self._bodies.shared(text), self._bodies.shared(fields.text("system"))))

    def _question(self, text: str, fields: Fields, is_whole: bool) -> Case:
        case = self._plain(text, fields)
        if not fields.unused:
            return case
        text, expected = question_of(fields, text, is_whole)
        return Case(replace(case.prompt, text=text), expected=expected)

    def _messages(self, messages: Any, fields: Fields, envelope: Envelope) -> Case:
        """The row's remaining fields are part of the request."""
        body, fields.unused = fields.unused | {"messages": messages}, {}
        return self._request(body, envelope)

    def _request(self, request: Any, envelope: Envelope) -> Case:
        self.has_met_requests = True
        envelope.model = envelope.model or string_at(request, "model")
        try:
            body = chat_body(request, envelope.settings, self._note)
            prompt, left_out = self._bodies.read(body)
        except RecursionError:
            raise Unusable("The request is nested too deeply.") from None
        except UserError as fault:
            raise _loggers_mark(str(request)) or _as_unusable(fault) from None
        turns = prompt.messages
        if turns[0].calls and not any(turn.text for turn in turns if turn.role == "user"):
            raise _only_later_turns()
        if _ONLY_A_REDACTION.fullmatch(prompt.text):
            raise Unusable("The logger redacted the request", "redacted by the logger")
        for name in left_out:
            self._note(f"Not sent: {name[:100]}")
        if not all(m.text or m.images or m.calls or m.results or m.state for m in prompt.earlier):
            self._note("Sent as written: an earlier turn that is empty")
        last = list_at(body, "messages")[-1:]
        if envelope.response is None and at(last, 0, "role") == "assistant":
            envelope.response = last[0]
        return Case(prompt)

    def _first_turn(self, fields: Fields) -> Case:
        """MT-Bench's later turns follow up a reply that does not exist yet."""
        turns = list_at(fields.take("turns"))
        if not isinstance(at(turns, 0), str):
            raise UserError('"turns" must be a list of texts.')
        if len(turns) > 1:
            self._note("Not sent: every turn after the first")
        return self._plain(turns[0].strip(), fields)

    def _traced(self, fields: Fields, layout: TraceLayout, envelope: Envelope) -> Case:
        lengths = read_trace_row(fields, layout, envelope)
        if name := fields.first(("text_input", "text")):
            case = self._plain(fields.text(name), fields)
        elif lengths and not fields.first(("prompt", "messages")):
            return Case(Prompt("", max_tokens=lengths.output_tokens), lengths=lengths)
        else:
            case = self._with_text(fields, envelope)
        limit = case.prompt.max_tokens or envelope.counts.output_tokens
        return replace(case, prompt=replace(case.prompt, max_tokens=limit))


def _only_later_turns() -> Unusable:
    reason = "The log holds only the new turns of the request, and not those that it follows"
    return Unusable(reason, "without the earlier turns")


def _as_unusable(fault: UserError) -> Unusable:
    return _only_later_turns() if "follows no such call" in str(fault) else Unusable(str(fault))


def _sharegpt(turns: Any) -> list[Json]:
    return [
        {
            "role": string_at(turn, "from") or string_at(turn, "role"),
            "content": at(turn, "value") or at(turn, "content"),
        }
        for turn in list_at(turns)
    ]
