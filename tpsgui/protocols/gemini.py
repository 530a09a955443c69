"""Gemini's streamGenerateContent, at AI Studio and on Vertex."""

from urllib.parse import quote

from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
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

    def request(self, call: Call) -> HttpRequest:
        prompt = call.prompt
        config = {"maxOutputTokens": prompt.max_tokens, "temperature": prompt.temperature}
        body = {
            "systemInstruction": prompt.system and {"parts": [{"text": prompt.system}]},
            "contents": [
                {"role": _ROLES[m.role], "parts": [{"text": m.text}]} for m in prompt.messages
            ],
            "generationConfig": without_unset(config),
        }
        model = quote(call.model.removeprefix("models/"), safe="@")
        url = add_path(call.base_url, f"/models/{model}:streamGenerateContent?alt=sse")
        return HttpRequest(url, without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return GeminiDecoder(model)


class GeminiDecoder(SseDecoder):
    def _handle(self, body: Json, event_name: str) -> None:
        self._understood |= bool(body.keys() & {"candidates", "promptFeedback", "usageMetadata"})
        self._served_by(string_at(body, "modelVersion"))
        candidate = object_at(body, "candidates", 0)
        if candidate.get("index"):  # an extra candidate that the lane's own JSON asked for
            candidate = {}
        for part in list_at(candidate, "content", "parts"):
            self._text("summary" if at(part, "thought") else "answer", string_at(part, "text"))
            if call := object_at(part, "functionCall"):
                self._whole_call(string_at(call, "name"), call.get("args"))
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
        )
