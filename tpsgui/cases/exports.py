"""What logs put around a request: its time, conversation and reply, in each tool's envelope."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from tpsgui.cases.dialects import holds_request, is_message
from tpsgui.cases.replies import COUNT_FIELDS, TokenCounts, counts_in
from tpsgui.cases.rows import Fields, Unusable, is_blank, plain_name, unpacked
from tpsgui.protocols.fields import Json, at, list_at, object_at, string_at

_TIMES = (
    *("timestamp", "starttime", "start_time", "starttimeunixnano", "request_created_at"),
    *("starteddatetime", "@timestamp", "created_at", "createdat", "created", "datetime", "time"),
    "ts",
)
_SESSIONS = (
    *("session_id", "sessionid", "conversation_id", "conversationid", "thread_id", "threadid"),
    *("chat_id", "session", "gen_ai.conversation.id", "session.id", "helicone-session-id"),
    *("session id", "conversation id"),
)
_TRACES = ("traceid", "trace_id")
_IDS = ("spanid", "span_id", "request_id", "requestid", "id")
_PARENTS = ("parentspanid", "parent_span_id", "parent_id", "parentobservationid", "parent_run_id")
_MODELS = (
    *("model", "modelid", "request_model", "gen_ai.request.model", "llm.model_name"),
    "ls_model_name",
)
_RESPONSES = ("response", "response_body", "completion", "reply")
_BESIDE_A_REQUEST = frozenset((*_TIMES, *_SESSIONS, *_TRACES, *_RESPONSES, *COUNT_FIELDS, "usage"))
_NOT_CHAT = re.compile(r"embed|rerank|moderation|whisper|tts|dall-e|transcri|speech|image_gen")
_SPAN_OPERATIONS = ("", "chat", "text_completion", "generate_content", "completion", "llm")
_EPOCH_UNITS_S = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))
_NUMBER = re.compile(r"[\d.]+(e\+?\d+)?", re.IGNORECASE)
_WRITTEN_DAY = re.compile(
    r"(\d{4}/\d\d?/\d\d?)|(\d\d?\.\d\d?\.\d{4})|(?:\w{3}, )?(\d\d? \w{3} \d{4})"
)
_DAY_FORMS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y")
_YEAR_3000_S = 32_503_680_000
FIRST_CLOCK_S = 1e9
"""Times from here on are Unix times. Smaller ones count from the start of a trace."""

EXPORT_HEADINGS = (
    {"starttime", "input"},
    {"run_type", "inputs"},
    {"proxy_server_request"},
    {"request_body"},
    {"attributes.llm.input_messages"},
)
"""What marks the header of an export that was saved as a table."""


@dataclass(slots=True)
class Envelope:
    tool: str = ""
    """Whose export it is."""
    request: Any = None
    settings: Json = field(default_factory=dict)
    """Those that were logged beside the request."""
    response: Any = None
    counts: TokenCounts = field(default_factory=TokenCounts)
    at_s: float | None = None
    utc_offset_s: float = 0.0
    lacks_time_unit: bool = False
    """Then `at_s` is the number that a trace gave."""
    session: str = ""
    trace: str = ""
    """Rows that share it are of one conversation, which may have other traces too."""
    id: str = ""
    parent_id: str = ""
    model: str = ""
    refusal: Unusable | None = None
    """Why the row is left out."""


def moment(value: Any) -> tuple[float, float] | None:
    """Seconds, and the offset from UTC, from ISO 8601 or from Unix time in any usual unit."""
    if isinstance(value, str):
        text = value.strip()
        try:
            is_number = _NUMBER.fullmatch(text)
            value = float(text) if is_number else _written_time(text.removesuffix(" UTC"))
        except ValueError:
            return None
    if isinstance(value, datetime):
        value = value if value.tzinfo else value.replace(tzinfo=UTC)
        seconds, offset_s = value.timestamp(), value.utcoffset().total_seconds()
    elif type(value) in (int, float) and value < 1e20:
        unit_s = next((unit_s for least, unit_s in _EPOCH_UNITS_S if value >= least), 1.0)
        seconds, offset_s = value * unit_s, 0.0
    else:
        return None
    return (seconds, offset_s) if 0 <= seconds < _YEAR_3000_S else None


def _written_time(text: str) -> datetime:
    """Never one whose day and month could be either way round. Raises ValueError."""
    if found := _WRITTEN_DAY.match(text):
        form = next(form for form, day in zip(_DAY_FORMS, found.groups(), strict=True) if day)
        clock = text[found.end() :].strip(" ,").replace("GMT", "Z").replace(" ", "")
        day = datetime.strptime(found[found.lastindex or 0], form).date()
        text = f"{day} {'0' if clock[1:2] == ':' else ''}{clock}".strip()
    return datetime.fromisoformat(text)


def _first(facts: Json, names: tuple[str, ...]) -> Any:
    for name in names:
        if name in facts and facts[name] not in (None, ""):
            return facts[name]
    return None


def _name(facts: Json, names: tuple[str, ...]) -> str:
    value = _first(facts, names)
    return str(value).strip() if type(value) in (str, int, float) else ""


def _facts(*holders: Any) -> Json:
    """The fields of these objects by their plain names. Earlier ones go first."""
    objects = (object_at(unpacked(holder)) for holder in reversed(holders) if holder)
    return {plain_name(k): v for each in objects for k, v in each.items() if v not in (None, "")}


def _envelope(tool: str, facts: Json, request: Any, response: Any, **others: Any) -> Envelope:
    envelope = Envelope(tool, request, response=response, **others)
    for name in (name for name in _TIMES if name in facts):
        found = moment(facts[name])
        if found and (found[0] >= FIRST_CLOCK_S or name == "timestamp"):
            envelope.at_s, envelope.utc_offset_s = found
            envelope.lacks_time_unit = found[0] < FIRST_CLOCK_S
            break
    usage = unpacked(facts.get("usagedetails") or facts.get("usage"))
    envelope.counts = envelope.counts.otherwise(counts_in(usage))
    if counted := COUNT_FIELDS.intersection(facts):
        envelope.counts = envelope.counts.otherwise(counts_in({n: facts[n] for n in counted}))
    envelope.session, envelope.trace = _name(facts, _SESSIONS), _name(facts, _TRACES)
    envelope.id, envelope.parent_id = _name(facts, _IDS), _name(facts, _PARENTS)
    envelope.model = _name(facts, _MODELS) or string_at(request, "model")
    return envelope


def plain_envelope(fields: Fields, note: Callable[[str], None]) -> Envelope:
    """Takes what a log of no known tool puts beside its requests."""
    if _BESIDE_A_REQUEST.isdisjoint(fields.names):
        return Envelope(model=string_at(fields.peek("model")))
    facts = _facts(fields.row.value, fields.peek("metadata"))
    envelope = _envelope("", facts, None, _first(facts, _RESPONSES))
    for name in _BESIDE_A_REQUEST.intersection(fields.names):
        value = fields.unused.pop(fields.names[name], None)
        if name in _TIMES and envelope.at_s is None and not is_blank(value):
            note(f'Not used: "{name}", which is not a time like 2026-03-02 09:00:00')
    envelope.id = _name(facts, ("request_id", "requestid"))  # "id" may only number the rows
    if _has_failed(facts) and "prompt" not in fields:
        envelope.refusal = _failed()
    return envelope


def _has_failed(facts: Json) -> bool:
    status = _first(facts, ("response_status", "status_code", "status", "level"))
    if status is None:
        return bool(facts.get("errorcode"))
    if at(status, "code") == 2:  # OpenTelemetry
        return True
    status = str(at(status, "code") or at(status, "status_code") or status).lower()
    is_error = status in ("error", "failure", "failed", "status_code_error")
    return is_error or bool(re.fullmatch(r"[45]\d\d|-\d", status) or facts.get("errorcode"))


def _failed() -> Unusable:
    return Unusable("The call failed", "that failed")


def _no_call(tool: str) -> Envelope:
    return Envelope(
        tool, refusal=Unusable("A row of the log is no model call", "without a request")
    )


def _checked(envelope: Envelope, facts: Json) -> Envelope:
    """With its request unpacked, or with the reason why it has none to send."""
    request = unpacked(envelope.request)
    if isinstance(request, dict) and not (holds_request(request) or is_message(request)):
        texts = (request.get("prompt"), at(request, "prompts", 0), request.get("inputText"))
        if text := next(filter(None, texts), None):
            envelope.settings = request | envelope.settings
        request = text
    envelope.request = request
    if _NOT_CHAT.search(envelope.model.lower()):
        return _no_call(envelope.tool)
    if _has_failed(facts):
        envelope.refusal = _failed()
    elif is_blank(request) or not isinstance(request, str | list | dict):
        envelope.refusal = Unusable("The logger did not keep the request", "redacted by the logger")
    elif isinstance(request, str) and re.match(r'\s*(\[\s*)*\{\s*"', request):
        envelope.refusal = Unusable("The logger cut the request short", "cut short by the logger")
    return envelope


def _langfuse(row: Json) -> Envelope:
    if string_at(row, "type").upper() != "GENERATION":
        return _no_call("Langfuse")
    metadata = unpacked(row.get("metadata"))
    attributes = object_at(unpacked(at(metadata, "attributes")))
    facts = _facts(row, metadata, attributes)
    logged = facts.get("modelparameters") or facts.get("model_parameters")
    settings = _facts(logged, _span_settings(attributes), {"tools": at(metadata, "tools")})
    request, response = row.get("input"), row.get("output")
    return _checked(_envelope("Langfuse", facts, request, response, settings=settings), facts)


def _langsmith(row: Json) -> Envelope:
    if string_at(row, "run_type").lower() != "llm":
        return _no_call("LangSmith")
    extra = unpacked(row.get("extra"))
    # Its own "session_id" names the project.
    facts = _facts(row | {"session_id": None}, at(extra, "metadata"))
    facts["errorcode"] = row.get("error")
    settings = object_at(extra, "invocation_params")
    request, response = row.get("inputs"), row.get("outputs")
    return _checked(_envelope("LangSmith", facts, request, response, settings=settings), facts)


def _litellm(row: Json) -> Envelope:
    if _NOT_CHAT.search(string_at(row, "call_type")):
        return _no_call("LiteLLM")
    whole = unpacked(row.get("proxy_server_request"))
    whole = object_at(whole, "body") or whole
    request = whole if holds_request(whole) else unpacked(row.get("messages")) or whole
    facts = _facts(row)
    settings = object_at(unpacked(row.get("model_parameters")))
    envelope = _envelope("LiteLLM", facts, request, row.get("response"), settings=settings)
    # It makes up a session for each request that was given none.
    envelope.session, envelope.trace = "", envelope.session or envelope.trace
    return _checked(envelope, facts)


def _helicone(row: Json) -> Envelope:
    facts = _facts(row, row.get("request_properties"), row.get("properties"))
    request, response = row.get("request_body"), row.get("response_body")
    return _checked(_envelope("Helicone", facts, request, response), facts)


def _bedrock(row: Json) -> Envelope:
    given, made = object_at(unpacked(row.get("input"))), object_at(unpacked(row.get("output")))
    facts = _facts(row, row.get("requestMetadata"))
    counts = TokenCounts(counts_in(given).input_tokens, counts_in(made).output_tokens)
    request, response = given.get("inputBodyJson"), made.get("outputBodyJson")
    return _checked(_envelope("Bedrock", facts, request, response, counts=counts), facts)


def _har(row: Json) -> Envelope:
    """Its headers, which hold keys, are never read."""
    text = string_at(row, "request", "postData", "text")
    request = unpacked(text)
    is_cut = isinstance(request, str) and re.match(r'\s*\{.*"(messages|contents)"', text[:2000])
    if not (is_cut or (isinstance(request, dict) and holds_request(request))):
        return _no_call("HAR")
    if re.search(r"count_?tokens", string_at(row, "request", "url"), re.IGNORECASE):
        return _no_call("HAR")
    response = string_at(row, "response", "content", "text")
    if at(row, "response", "content", "encoding") == "base64":
        with suppress(ValueError):
            response = base64.b64decode(response).decode(errors="replace")
    facts = {"timestamp": row["startedDateTime"], "status": at(row, "response", "status")}
    return _checked(_envelope("HAR", facts, request, response), facts)


def _attribute(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not (isinstance(value, dict) and len(value) == 1):
        return value
    if "arrayValue" in value:
        return list(map(_attribute, list_at(value, "arrayValue", "values")))
    if "kvlistValue" in value:
        return _pairs(list_at(value, "kvlistValue", "values"))
    ((kind, inner),) = value.items()
    return inner if kind.endswith("Value") else value


def _pairs(pairs: list[Any]) -> Json:
    return {string_at(each, "key"): _attribute(at(each, "value")) for each in pairs}


def _flattened(holder: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for name, value in holder.items():
        is_group = isinstance(value, dict) and (prefix + name).count(".") < 2 and name != "value"
        flat[prefix + name] = value
        flat |= _flattened(value, f"{prefix}{name}.") if is_group else {}
    return flat


def _attributes(row: Json) -> Json:
    """By their dotted names."""
    given = unpacked(row.get("attributes") or row.get("tags"))
    if isinstance(given, list):
        return _pairs(given)
    columns = {name[11:]: value for name, value in row.items() if name.startswith("attributes.")}
    return _flattened(object_at(given)) | columns


def _nested(value: Any) -> Any:
    """Dotted names become objects, and objects with numbers for names become lists."""
    if isinstance(value, list):
        return list(map(_nested, value))
    if not isinstance(value, dict):
        return value
    groups: dict[str, Any] = {}
    for name, inner in value.items():
        head, dot, rest = name.partition(".")
        if not dot:
            groups[head] = inner
        elif isinstance(groups.setdefault(head, {}), dict):
            groups[head][rest] = inner
    if groups and all(name.isdecimal() for name in groups):
        return [_nested(groups[name]) for name in sorted(groups, key=int)]
    return {name: _nested(inner) for name, inner in groups.items()}


def _listed(attributes: Json, name: str) -> list[Any]:
    """A list, whether one attribute holds it or each of its fields has an attribute."""
    prefix = f"{name}."
    spread = {key[len(prefix) :]: v for key, v in attributes.items() if key.startswith(prefix)}
    return list_at(_nested(spread or unpacked(attributes.get(name))))


def _inference_messages(attributes: Json, name: str) -> list[Json]:
    messages = []
    for entry in _listed(attributes, name):
        message = dict(object_at(entry, "message"))
        if parts := list_at(message.pop("contents", None)):
            message["content"] = [at(part, "message_content") for part in parts]
        if calls := list_at(message, "tool_calls"):
            message["tool_calls"] = [at(call, "tool_call") for call in calls]
        messages.append(message)
    return messages


def _span_settings(attributes: Json) -> Json:
    prefix = "gen_ai.request."
    settings = {name[len(prefix) :]: v for name, v in attributes.items() if name.startswith(prefix)}
    settings |= object_at(unpacked(attributes.get("llm.invocation_parameters")))
    functions = [
        each | {"parameters": unpacked(each.get("parameters"))}
        for each in map(object_at, _listed(attributes, "llm.request.functions"))
    ]
    inference = [at(each, "tool", "json_schema") for each in _listed(attributes, "llm.tools")]
    if tools := attributes.get("gen_ai.tool.definitions") or inference or functions:
        settings["tools"] = tools
    return settings | {"system": attributes.get("gen_ai.system_instructions")}


def _span(row: Json) -> Envelope:
    attributes = _attributes(row)
    kind = string_at(attributes, "openinference.span.kind")
    tool = "OpenInference" if kind or "llm.model_name" in attributes else "OpenTelemetry"
    facts = _facts(row, row.get("context"), attributes)
    facts |= {
        name: facts[f"context.{name}"] for name in _IDS + _TRACES if f"context.{name}" in facts
    }
    operation = kind or string_at(attributes, "gen_ai.operation.name")
    if operation.lower() not in _SPAN_OPERATIONS:
        return _no_call(tool)
    named = (value for name, value in attributes.items() if name.endswith(".llm_request"))
    request = (
        attributes.get("gen_ai.input.messages")
        or _inference_messages(attributes, "llm.input_messages")
        or _listed(attributes, "gen_ai.prompt")
        or _first(attributes, ("gen_ai.prompt", "ai.prompt.messages"))
        or next((each for each in named if holds_request(unpacked(each))), None)
        or (kind and attributes.get("input.value"))
    )
    if not (request or operation):
        return _no_call(tool)
    answered = (value for name, value in attributes.items() if name.endswith(".llm_response"))
    response = (
        attributes.get("gen_ai.output.messages")
        or _inference_messages(attributes, "llm.output_messages")
        or _listed(attributes, "gen_ai.completion")
        or _first(attributes, ("gen_ai.completion", "ai.response.text", "output.value"))
        or next(answered, None)
    )
    settings = _span_settings(attributes)
    return _checked(_envelope(tool, facts, request, response, settings=settings), facts)


_EXPORTS: tuple[tuple[set[str], Callable[[Json], Envelope]], ...] = (
    ({"startedDateTime", "request"}, _har),
    ({"run_type", "inputs"}, _langsmith),
    ({"run_type", "start_time"}, _langsmith),
    ({"call_type", "startTime"}, _litellm),
    ({"call_type", "messages"}, _litellm),
    ({"proxy_server_request"}, _litellm),
    ({"request_created_at"}, _helicone),
    ({"request_id", "request_body", "response_status"}, _helicone),
    ({"schemaType", "modelId"}, _bedrock),
    ({"operation", "modelId"}, _bedrock),
    ({"type", "traceId", "startTime"}, _langfuse),
    ({"type", "trace_id", "start_time"}, _langfuse),
    ({"type", "startTime", "input"}, _langfuse),
    ({"spanId"}, _span),
    ({"spanID"}, _span),
    ({"attributes", "name"}, _span),
    ({"attributes", "span_id"}, _span),
    ({"attributes.llm.input_messages"}, _span),
)
_SIGNS = frozenset().union(*(names for names, _ in _EXPORTS))


def export_envelope(row: Json) -> Envelope | None:
    """None unless the row is from a known tool."""
    if _SIGNS.isdisjoint(row):
        return None
    read = next((read for names, read in _EXPORTS if names <= row.keys()), None)
    return read(row) if read else None
