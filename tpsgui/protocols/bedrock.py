"""Amazon Bedrock's ConverseStream."""

import re
from urllib.parse import quote

from tpsgui.protocols.anthropic import CLAUDE_EFFORT, DEFAULT_MAX_TOKENS
from tpsgui.protocols.aws_frames import Frame, Frames
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import StreamError, describe_body, error_in_stream
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    object_at,
    parse,
    string_at,
    total_count,
    without_unset,
)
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


class Bedrock(Protocol):
    name = "bedrock"
    title = "Bedrock ConverseStream"
    request_path = "/model/.+/converse(-stream)?"
    limit_paths = (("inferenceConfig", "maxTokens"),)
    effort = (
        *(
            EffortRule(
                rule.models or "claude",
                off={_OWN_FIELDS: rule.off},
                level={_OWN_FIELDS: rule.level},
            )
            for rule in CLAUDE_EFFORT
        ),
        EffortRule(level={"outputConfig": {"effort": "{level}"}}),
    )

    def request(self, call: Call) -> HttpRequest:
        prompt = call.prompt
        default_limit = DEFAULT_MAX_TOKENS if _TAKES_DEFAULT_LIMIT.search(call.model) else None
        config = {
            "maxTokens": prompt.max_tokens or default_limit,
            "temperature": prompt.temperature,
        }
        body = {
            "system": prompt.system and [{"text": prompt.system}],
            "messages": [{"role": m.role, "content": [{"text": m.text}]} for m in prompt.messages],
            "inferenceConfig": without_unset(config),
        }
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
                self._read_delta(object_at(body, "delta"))
                if self._calls.has(index):
                    self._call_piece(index, arguments=at(body, "delta", "toolUse", "input"))
            case "messageStop":
                self._finish(string_at(body, "stopReason") or "end_turn")
            case "metadata":
                self._read_metadata(object_at(body))
                self.done = self.complete

    def _read_delta(self, delta: Json) -> None:
        if reasoning := object_at(delta, "reasoningContent"):
            self._hidden_reasoning()  # it may be only a signature, or redacted
            self._text(
                "summary" if self._may_summarise else "reasoning", string_at(reasoning, "text")
            )
        self._text("answer", string_at(delta, "text"))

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
        self._usage(
            usage,
            input_tokens=prompt if included else total_count(prompt, cached, written),
            output_tokens=output,
            cached_tokens=cached,
            cache_write_tokens=written,
        )
