"""Amazon Bedrock's ConverseStream."""

import json
import re
from types import MappingProxyType
from urllib.parse import quote

from tpsgui.prompts.prompt import Message, Prompt, Tool
from tpsgui.protocols.anthropic import CLAUDE_EFFORT, DEFAULT_MAX_TOKENS
from tpsgui.protocols.aws_frames import Frame, Frames
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.chat_messages import (
    tool_heading,
)
from tpsgui.protocols.claude import enforced_schema, refused_by_claude
from tpsgui.protocols.conversation import (
    alternating,
    arguments_object,
    cache_points,
    image_bytes,
    images_in,
    result_text,
    schema_object,
    with_reasoning,
)
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import StreamError, describe_body, error_in_stream
from tpsgui.protocols.features import Feature
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    list_at,
    object_at,
    parse,
    string_at,
    total_count,
    without_unset,
)
from tpsgui.protocols.kept_state import append_text
from tpsgui.protocols.model_list import ModelList, ModelPage
from tpsgui.protocols.server_timings import server_timings
from tpsgui.system.addresses import add_path

_RUNTIME_HOST = re.compile(r"^https://bedrock-runtime(?=\.[a-z0-9-]+\.amazonaws\.com(/|$))")
# Models that are not served on demand are reached through a profile, such as "us.anthropic…".
_ON_DEMAND = ModelList(
    "/foundation-models?byOutputModality=TEXT&byInferenceType=ON_DEMAND",
    entries="modelSummaries",
    name="modelId",
)
_PROFILES = ModelList(
    "/inference-profiles?maxResults=1000",
    entries="inferenceProfileSummaries",
    name="inferenceProfileId",
    cursor="nextToken",
    cursor_parameter="nextToken",
)
_OWN_FIELDS = "additionalModelRequestFields"
# Without a limit, Bedrock stops Claude at 4,096 tokens. Models before 3.7 refuse our default.
_TAKES_DEFAULT_LIMIT = re.compile(r"claude-(3-7|(?!instant|v\d)[a-z])")
# Other models refuse a cache point, and Nova refuses one among the tools.
_CACHES_ON_REQUEST = re.compile(r"nova|claude-(3-7|3-5-haiku|(?!instant|v\d)[a-z])")
_MAX_IMAGE_BYTES = 3_750_000


class Bedrock(Protocol):
    name = "bedrock"
    title = "Bedrock ConverseStream"
    request_path = "/model/.+/converse(-stream)?"
    limit_paths = (("inferenceConfig", "maxTokens"),)
    sampling_fields = MappingProxyType({"top_p": "topP", "top_k": "top_k", "stop": "stopSequences"})
    lacks = frozenset(
        {
            Feature.NO_CALLS,
            Feature.SINGLE_CALL,
            Feature.CALLS_WITHOUT_TOOLS,
            Feature.ANY_JSON,
            Feature.LOW_DETAIL,
            Feature.ASSISTANT_FIRST,
        }
    )
    effort = (
        *(
            EffortRule(
                rule.models or "claude",
                off=rule.off and {_OWN_FIELDS: rule.off},
                level={_OWN_FIELDS: rule.level},
            )
            for rule in CLAUDE_EFFORT
        ),
        EffortRule(
            "nova-2",
            off={_OWN_FIELDS: {"reasoningConfig": {"type": "disabled"}}},
            level={
                _OWN_FIELDS: {
                    "reasoningConfig": {"type": "enabled", "maxReasoningEffort": "{level}"}
                }
            },
        ),
        EffortRule("gpt-oss|kimi-k2", level={_OWN_FIELDS: {"reasoning_effort": "{level}"}}),
        EffortRule(r"gpt-\d", level={_OWN_FIELDS: {"reasoning": {"effort": "{level}"}}}),
        EffortRule(level={"outputConfig": {"effort": "{level}"}}),
    )

    def cannot_carry(self, call: Call) -> list[str]:
        parts = super().cannot_carry(call) + refused_by_claude(call.model, call.prompt)
        if call.prompt.top_k is not None and "claude" not in call.model:
            parts.append('the setting "top_k"')
        if any(image_bytes(image) > _MAX_IMAGE_BYTES for image in images_in(call.prompt)):
            parts.append("an image of over 3.75 MB")
        return parts

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        default_limit = DEFAULT_MAX_TOKENS if _TAKES_DEFAULT_LIMIT.search(call.model) else None
        config = {"maxTokens": prompt.max_tokens or default_limit, **self._sampling(prompt)}
        own_fields = without_unset({"top_k": config.pop("top_k", None)})
        ttl = prompt.cache_ttl if "claude" in call.model else ""
        point: Json = {"cachePoint": without_unset({"type": "default", "ttl": ttl})}
        cache = [point] if prompt.cache and _CACHES_ON_REQUEST.search(call.model) else []
        points = cache_points(prompt)
        contents: list[tuple[str, list[Json]]] = [
            (turn.role, _blocks(turn) + (cache if index in points else []))
            for index, turn in enumerate(turns)
        ]
        body: Json = {
            "system": prompt.system and [{"text": prompt.system}, *cache],
            "messages": [{"role": role, "content": each} for role, each in alternating(contents)],
            "inferenceConfig": without_unset(config),
            _OWN_FIELDS: own_fields,
        }
        if prompt.tools:
            tools = [_tool(tool, call.model) for tool in prompt.tools]
            tools += cache if "claude" in call.model else []
            body["toolConfig"] = without_unset({"tools": tools, "toolChoice": _tool_choice(prompt)})
        if schema := prompt.answer_schema:
            enforced = enforced_schema(call.model, schema_object(schema.schema_json))
            text = json.dumps(enforced, ensure_ascii=False, separators=(",", ":"))
            structure = {"jsonSchema": {"name": schema.name, "schema": text}}
            body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
        path = f"/model/{quote(call.model, safe='')}/converse-stream"
        return HttpRequest(add_path(call.base_url, path), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return ConverseDecoder(model)

    def models_request(self, base_url: str) -> HttpRequest:
        """AWS lists models on a sister host in the same region."""
        return HttpRequest(_ON_DEMAND.url(_RUNTIME_HOST.sub("https://bedrock", base_url)), {})

    def model_page(self, body: object, url: str) -> ModelPage:
        profiles_url = _PROFILES.url(url.rpartition("/foundation-models")[0])
        if at(body, _ON_DEMAND.entries) is None:
            return _PROFILES.page(body, profiles_url)
        return ModelPage(_ON_DEMAND.page(body, url).names, profiles_url)


def _tool(tool: Tool, model: str) -> Json:
    schema = schema_object(tool.schema_json)
    schema = enforced_schema(model, schema) if tool.strict else schema
    spec = tool_heading(tool) | {"inputSchema": {"json": schema}}
    return {"toolSpec": spec | ({"strict": True} if tool.strict else {})}


def _tool_choice(prompt: Prompt) -> Json | None:
    if prompt.required_tool:
        return {"tool": {"name": prompt.required_tool}}
    return {"any": {}} if prompt.tool_choice == "required" else None


def _blocks(turn: Message) -> list[Json]:
    # A result's `status` works on only some models.
    blocks: list[Json] = [
        {"toolResult": {"toolUseId": result.call_id, "content": [{"text": result_text(result)}]}}
        for result in turn.results
    ]
    calls = [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments_object(call)}}
        for call in turn.calls
    ]
    blocks += with_reasoning(turn, [{"text": turn.text}] if turn.text else [], calls)
    for image in turn.images:
        kind = image.media_type.removeprefix("image/")
        blocks.append({"image": {"format": kind, "source": {"bytes": image.base64}}})
    return blocks or [{"text": ""}]


class ConverseDecoder(Decoder):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._frames = Frames()
        # Such a profile hides which model it is, and a summary taken as full text inflates speed.
        self._may_summarise = "application-inference-profile" in model

    def _read(self, data: bytes) -> None:
        for frame in self._frames.feed(data):
            self._handle(frame)
            if self.done:
                return

    def _read_rest(self) -> None:
        """Part of a frame has no checksum to trust it by."""

    def _handle(self, frame: Frame) -> None:
        self._understood = True
        headers = frame.headers
        if headers.get(":message-type") in ("exception", "error"):
            label = headers.get(":exception-type") or headers.get(":error-code", "")
            message = headers.get(":error-message") or describe_body(frame.payload)
            raise error_in_stream(": ".join(filter(None, (label, message))))
        body = parse(frame.payload)
        kind, index = headers.get(":event-type", ""), count_at(body, "contentBlockIndex")
        if kind.endswith("Exception"):
            raise error_in_stream(f"{kind}: {describe_body(frame.payload)}")
        match kind:
            case "contentBlockStart" if tool := object_at(body, "start", "toolUse"):
                if at(tool, "type") != "server_tool_use":  # which the vendor runs itself
                    self._call_piece(
                        index, string_at(tool, "name"), None, string_at(tool, "toolUseId")
                    )
            case "contentBlockDelta":
                if body is None:
                    raise StreamError("bad_response", "The stream held a frame that is not JSON")
                self._read_delta(index, object_at(body, "delta"))
                if self._calls.has(index):
                    self._call_piece(index, arguments=at(body, "delta", "toolUse", "input"))
            case "messageStop":
                self._finish(string_at(body, "stopReason") or "end_turn")
            case "metadata":
                self._read_metadata(object_at(body))
                self.done = self.complete

    def _read_delta(self, index: int | None, delta: Json) -> None:
        if reasoning := object_at(delta, "reasoningContent"):
            self._hidden_reasoning()  # it may be only a signature, or redacted
            self._keep_reasoning(index, reasoning)
            self._text(
                "summary" if self._may_summarise else "reasoning", string_at(reasoning, "text")
            )
        self._text("answer", string_at(delta, "text"))

    def _keep_reasoning(self, index: int | None, piece: Json) -> None:
        content = self._reasoning_block(index).setdefault("reasoningContent", {})
        if redacted := string_at(piece, "redactedContent"):
            append_text(content, "redactedContent", redacted)
            return
        readable = content.setdefault("reasoningText", {})
        append_text(readable, "text", string_at(piece, "text"))
        if signature := string_at(piece, "signature"):
            append_text(readable, "signature", signature)

    def _read_metadata(self, body: Json) -> None:
        self._timings(server_timings(body))
        self._served_by(string_at(body, "trace", "promptRouter", "invokedModelId"))
        if not (usage := object_at(body, "usage")):
            return
        prompt, output = count_at(usage, "inputTokens"), count_at(usage, "outputTokens")
        cached = count_at(usage, "cacheReadInputTokens")
        written = count_at(usage, "cacheWriteInputTokens")
        # Cached input is counted apart, unless the total shows that it is not.
        included = count_at(usage, "totalTokens") == total_count(prompt, output)
        included &= (prompt or 0) >= (total_count(cached, written) or 0)
        details = list_at(usage, "cacheDetails")
        kept_an_hour = (
            count_at(each, "inputTokens") for each in details if at(each, "ttl") == "1h"
        )
        self._usage(
            usage,
            input_tokens=prompt if included else total_count(prompt, cached, written),
            output_tokens=output,
            cached_tokens=cached,
            cache_write_tokens=written,
            cache_write_1h_tokens=total_count(*kept_an_hour),
        )
