"""Gemini's streamGenerateContent, at AI Studio and on Vertex."""

from types import MappingProxyType
from urllib.parse import quote

from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.billing_terms import billing_terms
from tpsgui.protocols.chat_messages import (
    tool_heading,
)
from tpsgui.protocols.conversation import (
    alternating,
    answered_calls,
    arguments_object,
    schema_object,
    state_of,
)
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.features import Feature
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    list_at,
    object_at,
    string_at,
    total_count,
    without_unset,
)
from tpsgui.protocols.model_list import ModelList
from tpsgui.protocols.openai_usage import MEANINGLESS_GAP_TOKENS
from tpsgui.system.addresses import add_path

# Gemini 3 refuses a call without a signature, and takes this one for calls that it did not make.
UNCHECKED_SIGNATURE = "skip_thought_signature_validator"

_ROLES = {"user": "user", "assistant": "model"}


def _thinking(**config: object) -> Json:
    return {"generationConfig": {"thinkingConfig": config}}


_BY_LEVEL = _thinking(includeThoughts=True, thinkingLevel="{LEVEL}")
_LEVELS = ("minimal", "low", "medium", "high")


class Gemini(Protocol):
    name = "gemini"
    title = "Gemini"
    request_path = r"/models(/[^/]+:(streamG|g)enerateContent)?"
    key_header = "x-goog-api-key"
    limit_paths = (("generationConfig", "maxOutputTokens"),)
    replies_path = ("generationConfig", "candidateCount")
    sampling_fields = MappingProxyType(
        {
            "top_p": "topP",
            "top_k": "topK",
            "stop": "stopSequences",
            "seed": "seed",
            "frequency_penalty": "frequencyPenalty",
            "presence_penalty": "presencePenalty",
        }
    )
    lacks = frozenset({Feature.SINGLE_CALL, Feature.LOW_DETAIL, Feature.GIF})
    effort = (
        EffortRule(
            models=r"gemini-2\.",
            off=_thinking(thinkingBudget=0),
            level=_thinking(includeThoughts=True, thinkingBudget="{budget}"),
        ),
        # This model refuses a budget of 0, so it has no "off".
        EffortRule(models=r"gemini-3\.5-flash-lite", level=_BY_LEVEL, levels=_LEVELS),
        EffortRule(off=_thinking(thinkingBudget=0), level=_BY_LEVEL, levels=_LEVELS),
    )
    model_list = ModelList(
        "/models?pageSize=1000",
        entries="models",
        name="name",
        prefix="models/",
        only={"supportedGenerationMethods": ("generateContent",)},
        cursor="nextPageToken",
        cursor_parameter="pageToken",
    )

    def base_path(self, pasted: str) -> str:
        return super().base_path(pasted) if pasted else "/v1beta"

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        config = {"maxOutputTokens": prompt.max_tokens, **self._sampling(prompt)}
        if schema := prompt.answer_schema:
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = schema.schema_json and schema_object(schema.schema_json)
        contents = [(_ROLES[turn.role], _parts(turns, index)) for index, turn in enumerate(turns)]
        body: Json = {
            "systemInstruction": prompt.system and {"parts": [{"text": prompt.system}]},
            "contents": [{"role": role, "parts": parts} for role, parts in alternating(contents)],
            "generationConfig": without_unset(config),
        }
        if prompt.tools:
            declarations = [
                tool_heading(tool) | {"parametersJsonSchema": schema_object(tool.schema_json)}
                for tool in prompt.tools
            ]
            body["tools"] = [{"functionDeclarations": declarations}]
            body["toolConfig"] = _tool_config(prompt)
        model = quote(call.model.removeprefix("models/"), safe="@")
        url = add_path(call.base_url, f"/models/{model}:streamGenerateContent?alt=sse")
        return HttpRequest(url, without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return GeminiDecoder(model)


def _tool_config(prompt: Prompt) -> Json | None:
    config: Json = {"mode": {"required": "ANY"}.get(prompt.tool_choice, prompt.tool_choice.upper())}
    if prompt.required_tool:
        config = {"mode": "ANY", "allowedFunctionNames": [prompt.required_tool]}
    elif config["mode"] in ("", "AUTO") and any(tool.strict for tool in prompt.tools):
        config = {"mode": "VALIDATED"}
    return {"functionCallingConfig": config} if config["mode"] else None


def _own_id(turn: Message, position: int) -> Json:
    """Ids are optional, and only those that Gemini gave are sent."""
    return without_unset({"id": string_at(state_of(turn), "calls", position, "id")})


def _parts(turns: list[Message], index: int) -> list[Json]:
    turn, state = turns[index], state_of(turns[index])
    parts: list[Json] = []
    for position, (call, result) in enumerate(answered_calls(turns, index)):
        response = {"error" if result.is_error else "output": result.text}
        fields = {**_own_id(turns[index - 1], position), "name": call.name, "response": response}
        parts.append({"functionResponse": fields})
    if turn.text or not (parts or turn.images or turn.calls):
        parts.append(object_at(state, "message") | {"text": turn.text})
    parts += ({"inlineData": {"mimeType": i.media_type, "data": i.base64}} for i in turn.images)
    for position, call in enumerate(turn.calls):
        fields = {**_own_id(turn, position), "name": call.name, "args": arguments_object(call)}
        signature = string_at(state, "calls", position, "thoughtSignature")
        if position == 0:  # of parallel calls, only the first is signed
            signature = signature or UNCHECKED_SIGNATURE
        parts.append(without_unset({"functionCall": fields, "thoughtSignature": signature}))
    return parts


class GeminiDecoder(SseDecoder):
    def _handle(self, body: Json, event_name: str) -> None:
        self._understood |= bool(body.keys() & {"candidates", "promptFeedback", "usageMetadata"})
        self._served_by(string_at(body, "modelVersion"))
        candidate = object_at(body, "candidates", 0)
        if candidate.get("index"):  # an extra candidate that the lane's own JSON asked for
            candidate = {}
        for part in list_at(candidate, "content", "parts"):
            self._text("summary" if at(part, "thought") else "answer", string_at(part, "text"))
            signed = without_unset({"thoughtSignature": string_at(part, "thoughtSignature")})
            if call := object_at(part, "functionCall"):
                call_id = string_at(call, "id")
                made = self._whole_call(string_at(call, "name"), call.get("args"), call_id)
                made.state = signed | without_unset({"id": call_id})
            else:
                self._kept.message |= signed
        reason = string_at(candidate, "finishReason").replace("FINISH_REASON_UNSPECIFIED", "")
        if blocked := string_at(body, "promptFeedback", "blockReason"):
            reason = f"prompt blocked by a filter: {blocked}"
        self.complete |= bool(reason)
        if usage := object_at(body, "usageMetadata"):
            self._read_usage(usage)
        self._check_for_error(body)
        if reason:
            self._finish(reason, string_at(candidate, "finishMessage"))

    def _read_usage(self, usage: Json) -> None:
        prompt = total_count(
            count_at(usage, "promptTokenCount"), count_at(usage, "toolUsePromptTokenCount")
        )
        answer, total = count_at(usage, "candidatesTokenCount"), count_at(usage, "totalTokenCount")
        thoughts = count_at(usage, "thoughtsTokenCount")
        if prompt is None and answer is None and thoughts is None:
            return  # Vertex sends the object without counts until the end
        # Thoughts are counted apart, unless a gateway's total shows that it has added them.
        added = answer and total == total_count(prompt, answer)
        output = answer if added else total_count(answer, thoughts)
        if prompt and total and (rest := total - prompt - (output or 0)) > MEANINGLESS_GAP_TOKENS:
            output, thoughts = total - prompt, thoughts or (rest if answer else None)
        self._usage(
            usage,
            input_tokens=prompt,
            output_tokens=output if self.complete else None,  # earlier counts can trail the text
            reasoning_tokens=thoughts,
            cached_tokens=count_at(usage, "cachedContentTokenCount"),
            **billing_terms(usage),
        )
