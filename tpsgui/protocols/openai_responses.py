"""OpenAI Responses, which Azure, xAI, DeepSeek, OpenRouter and llama.cpp serve too."""

from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.fields import Json, count_at, object_at, string_at, without_unset
from tpsgui.protocols.openai_chat import output_with_reasoning, reported_cost_usd, upstream_in
from tpsgui.protocols.server_timings import server_timings
from tpsgui.system.addresses import add_path

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses(Protocol):
    name = "openai-responses"
    title = "OpenAI Responses"
    request_path = "/responses"
    limit_paths = (("max_output_tokens",),)
    effort = (
        EffortRule(
            off={"reasoning": {"effort": "none"}},
            level={"reasoning": {"effort": "{level}", "summary": "auto"}},
        ),
    )

    def request(self, call: Call) -> HttpRequest:
        prompt = call.prompt
        body = {
            "model": call.model,
            "instructions": prompt.system,
            # OpenAI infers the type, but llama.cpp refuses an assistant's turn without it.
            "input": [
                {"type": "message", "role": m.role, "content": m.text} for m in prompt.messages
            ],
            "stream": True,
            "store": False,  # or OpenAI keeps the conversation
            "max_output_tokens": prompt.max_tokens,
            "temperature": prompt.temperature,
        }
        return HttpRequest(add_path(call.base_url, self.request_path), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return ResponsesDecoder(model)


class ResponsesDecoder(SseDecoder):
    def _handle(self, body: Json, event_name: str) -> None:
        kind = string_at(body, "type") or event_name
        response = object_at(body, "response")
        self._understood |= kind.startswith("response.")
        self._served_by(string_at(response, "model"), upstream_in(response) or upstream_in(body))
        match kind:
            case "response.output_text.delta" | "response.refusal.delta":
                self._text("answer", string_at(body, "delta"))
            case "response.reasoning_text.delta" | "response.reasoning.delta":
                self._text("reasoning", string_at(body, "delta"))
            case "response.reasoning_summary_text.delta":
                self._text("summary", string_at(body, "delta"))
            case "response.output_item.added" if string_at(body, "item", "type") == "reasoning":
                self._hidden_reasoning()
        self._timings(server_timings(body) | server_timings(response))
        if kind == "error" or body.get("error"):
            raise error_in_stream(body)
        if kind in _ENDINGS:
            self._end(string_at(response, "status") or kind.removeprefix("response."), response)

    def _end(self, status: str, response: Json) -> None:
        if usage := object_at(response, "usage"):
            prompt = count_at(usage, "input_tokens")
            reasoning = count_at(usage, "output_tokens_details", "reasoning_tokens")
            output, total = count_at(usage, "output_tokens"), count_at(usage, "total_tokens")
            self._usage(
                usage,
                input_tokens=prompt,
                output_tokens=output_with_reasoning(prompt, output, reasoning, total),
                reasoning_tokens=reasoning,
                cached_tokens=count_at(usage, "input_tokens_details", "cached_tokens"),
                cache_write_tokens=count_at(usage, "input_tokens_details", "cache_write_tokens"),
                cost_usd=reported_cost_usd(usage),
            )
        if status in ("failed", "cancelled") or response.get("error"):
            raise error_in_stream({"error": response.get("error") or f"The response {status}"})
        self._finish(string_at(response, "incomplete_details", "reason") or status)
        self.done = True
