"""Real Ollama and llama.cpp servers on loopback, and what they themselves say of a reply."""

import os
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.integration.programs import running, wait_until

MODEL = "smol"
# One thread each, or two servers on two cores spend their time spinning.
_MODELFILE = '''FROM {folder}
TEMPLATE """{{{{ range .Tools }}}}{{{{ . }}}}
{{{{ end }}}}{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}{{{{ range .ToolCalls }}}}<tool_call>
{{"name": "{{{{ .Function.Name }}}}", "arguments": {{{{ .Function.Arguments }}}}}}
</tool_call>{{{{ end }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_ctx 2048
'''
# ChatML with tools, which the model's own template leaves out.
_JINJA_TEMPLATE = """{% for tool in tools or [] %}{{ tool | tojson }}
{% endfor %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@dataclass(frozen=True)
class Reply:
    answer: str
    input_tokens: int
    output_tokens: int
    hit_token_limit: bool


@dataclass(frozen=True)
class ModelServer:
    origin: str
    gguf: Path

    def lane(self, protocol="openai-chat", path="/v1"):
        return f"{protocol}/{MODEL}@{self.origin}{path}"

    def own_reply(self, prompt, max_tokens):
        """The greedy reply, unstreamed and read without tpsgui. Call it before racing the prompt.

        A cached prompt is computed in another order, which can tip a close choice of token. So
        the prompt is cached first, for this reply and the race alike.
        """
        messages = [{"role": "user", "content": prompt}]
        self._ask(messages, 1)
        return self._ask(messages, max_tokens)

    def _post(self, path, **body):
        body |= {"model": MODEL, "stream": False}
        response = httpx.post(self.origin + path, json=body, timeout=None, trust_env=False)
        assert response.is_success, response.text
        return response.json()


class Ollama(ModelServer):
    def _ask(self, messages, max_tokens):
        # Its OpenAI route defaults top_p to 1, and its own route does not.
        options = {"temperature": 0, "top_p": 1, "num_predict": max_tokens}
        body = self._post("/api/chat", messages=messages, options=options)
        return Reply(
            body["message"]["content"],
            body["prompt_eval_count"],
            body["eval_count"],
            body["done_reason"] == "length",
        )


class LlamaCpp(ModelServer):
    def own_timings(self, messages):
        return self._post("/v1/chat/completions", messages=messages, max_tokens=1)["timings"]

    def _ask(self, messages, max_tokens):
        body = self._post(
            "/v1/chat/completions", messages=messages, temperature=0, max_tokens=max_tokens
        )
        (choice,), timings = body["choices"], body["timings"]
        return Reply(
            choice["message"]["content"],
            timings["cache_n"] + timings["prompt_n"],
            timings["predicted_n"],
            choice["finish_reason"] == "length",
        )


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _environment(folder):
    """None of the user's own settings for these servers, and none of their folders."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OLLAMA_", "LLAMA_"))}
    return inherited | {"HOME": str(folder), "USERPROFILE": str(folder)}


@contextmanager
def serve_ollama(program, model_dir, folder):
    origin, log = f"http://127.0.0.1:{_free_port()}", folder / "ollama.log"
    env = _environment(folder) | {
        "OLLAMA_HOST": origin,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_KEEP_ALIVE": "-1",
    }
    with running([program, "serve"], log, env=env) as process:
        wait_until(lambda: _answers(f"{origin}/api/version"), process, log)
        (folder / "Modelfile").write_text(_MODELFILE.format(folder=model_dir), encoding="utf-8")
        created = subprocess.run(
            [program, "create", MODEL], cwd=folder, env=env, capture_output=True, encoding="utf-8"
        )
        assert created.returncode == 0, created.stderr
        # Ollama keeps the weights that it converted as its largest blob.
        gguf = max((folder / "models" / "blobs").iterdir(), key=lambda blob: blob.stat().st_size)
        yield Ollama(origin, gguf)


@contextmanager
def serve_llama_cpp(program, gguf, folder, slots=1):
    port, log = _free_port(), folder / "llama-server.log"
    origin = f"http://127.0.0.1:{port}"
    command = [
        *(program, "--model", str(gguf), "--alias", MODEL, "--chat-template", _JINJA_TEMPLATE),
        *("--host", "127.0.0.1", "--port", str(port), "--threads", "1"),
        *("--ctx-size", str(2048 * slots), "--parallel", str(slots)),
    ]
    with running(command, log, env=_environment(folder)) as process:
        wait_until(lambda: _answers(f"{origin}/health"), process, log)
        yield LlamaCpp(origin, gguf)
