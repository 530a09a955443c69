"""Ollama's own API: one JSON object on each line."""

from tpsgui.protocols.base import Call, HttpRequest, Protocol, chat_messages
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import StreamError, describe_body
from tpsgui.protocols.fields import Json, at, count_at, list_at, parse, string_at, without_unset
from tpsgui.protocols.framing import Lines
from tpsgui.protocols.model_list import ModelList
from tpsgui.protocols.server_timings import ollama_timings
from tpsgui.system.addresses import add_path


class Ollama(Protocol):
    name = "ollama"
    title = "Ollama"
    # Deeper in a path, "/api" and "/v1" may be a gateway's own prefix.
    request_path = "/api/(chat|generate|tags)|^/api|^/v1(/chat/completions)?"
    limit_paths = (("options", "num_predict"),)
    effort = (EffortRule(off={"think": False}, on={"think": True}, level={"think": "{level}"}),)
    model_list = ModelList("/api/tags", entries="models", name="model")

    def request(self, call: Call) -> HttpRequest:
        options = {"num_predict": call.prompt.max_tokens, "temperature": call.prompt.temperature}
        body = {
            "model": call.model,
            "messages": chat_messages(call.prompt),
            "stream": True,
            "options": without_unset(options),
        }
        return HttpRequest(add_path(call.base_url, "/api/chat"), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return OllamaDecoder(model)


class OllamaDecoder(Decoder):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._lines = Lines()

    def _read(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            self._read_line(line.strip(), terminated=True)
            if self.done:
                return

    def _read_rest(self) -> None:
        self._read_line(self._lines.rest().strip(), terminated=False)

    def _read_line(self, line: bytes, terminated: bool) -> None:
        if isinstance(body := parse(line), dict):
            self._handle(body)
        elif line.startswith(b"{") and terminated:  # skipping it could lose text
            cause = f"The stream held a line that is not valid JSON: {describe_body(line)}"
            raise StreamError("bad_response", cause)
        elif line.startswith(b"<") and not self._understood:
            raise StreamError("bad_response", f"The server sent {describe_body(line)}")
        elif line and not line.startswith(b"{"):
            self._stray(describe_body(line))

    def _handle(self, body: Json) -> None:
        self._understood |= "done" in body
        self._served_by(string_at(body, "model"))
        self._text("reasoning", string_at(body, "message", "thinking"))
        self._text("answer", string_at(body, "message", "content"))
        for call in list_at(body, "message", "tool_calls"):
            self._whole_call(string_at(call, "function", "name"), at(call, "function", "arguments"))
        self._check_for_error(body)
        if body.get("done") is True:
            self._usage(
                {key: value for key, value in body.items() if key.endswith(("count", "duration"))},
                input_tokens=count_at(body, "prompt_eval_count"),
                output_tokens=count_at(body, "eval_count"),
                cached_tokens=count_at(body, "prompt_eval_cached_count"),
            )
            self._timings(ollama_timings(body))
            self._finish(string_at(body, "done_reason") or "stop")
            self.done = True
