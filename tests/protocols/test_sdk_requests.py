"""Our requests beside those of the vendors' own SDKs, both received by a loopback server."""

import importlib
import json
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import httpx
import msgspec
import pytest

from tests.integration.programs import unavailable
from tests.support.requests import AGENT, JSON_ANSWER, PICTURE, SCHEMA, WEATHER, body_of
from tests.support.server import response
from tpsgui.measure.timeline import Lane, Message, Prompt
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.models import fetch_models
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.vault import Vault
from tpsgui.run.targets import Target
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError

KEY = "made-up-key"
PROMPT = Prompt("é?", "Be brief.", 50, 0.5, (Message("user", "a"), Message("assistant", "b")))
TURNS = [
    {"role": "user", "content": "a"},
    {"role": "assistant", "content": "b"},
    {"role": "user", "content": "é?"},
]
CHAT = [{"role": "system", "content": "Be brief."}, *TURNS]
HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key", "anthropic-version")


def sdk(module):
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        unavailable(f"the vendor's SDK, {module}, is not installed")


class Comparison:
    def __init__(self, server):
        self.server, self.origin = server, server.origin
        file = providers_file(print)
        self._catalog, self._keys = Catalog(file), Keys(Vault(file))

    def provider(self, name, protocol="", **answers):
        """The preset, with nothing changed but its host."""
        endpoint = Endpoint(protocol, self.server.url if protocol else "", answers)
        provider = self._catalog.checked(name, endpoint)
        url = provider.base_url.replace(origin(provider.base_url), self.origin)
        provider = replace(provider, base_url=url)
        self._keys.save(provider, KEY)
        return self._keys.addressed(provider)

    def theirs(self, call):
        before = len(self.server.requests)
        with pytest.raises(Exception, match=r"418|teapot"):
            call()
        assert len(self.server.requests) == before + 1
        return self._received()

    def ours(self, provider, model="m", effort="low"):
        lane, credentials = (
            Lane(provider.name, model, effort=effort),
            self._keys.credentials(provider),
        )
        target = Target(lane, "", provider, provider.base_url, credentials)
        job = target.job(target.timeline(PROMPT), 30)
        httpx.post(job.url, headers=job.headers, content=job.body, trust_env=False)
        return self._received()

    def our_list(self, provider):
        with pytest.raises(UserError, match="418"):
            fetch_models(provider, self._keys.credentials(provider))
        return self._received()

    def _received(self):
        request = self.server.requests[-1]
        url = urlsplit(request.path)
        return {
            "target": (request.method, url.path, parse_qs(url.query)),
            "headers": {name: request.headers[name] for name in HEADERS if name in request.headers},
            "body": request.body and request.json,
            "type": request.body and request.headers["content-type"],
        }


@pytest.fixture
def both(serve):
    return Comparison(serve(response(418, {"error": {"message": "teapot"}, "message": "teapot"})))


def chat(client):
    return lambda: client.chat.completions.create(
        model="m",
        messages=CHAT,
        stream=True,
        stream_options={"include_usage": True},
        max_completion_tokens=50,
        temperature=0.5,
        reasoning_effort="low",
    )


def test_openai_chat(both):
    client = sdk("openai").OpenAI(api_key=KEY, base_url=both.server.url)
    assert both.ours(both.provider("openai")) == both.theirs(chat(client))
    assert both.our_list(both.provider("openai")) == both.theirs(client.models.list)


def test_openai_responses(both):
    client = sdk("openai").OpenAI(api_key=KEY, base_url=both.server.url)
    assert both.ours(both.provider("mine", "openai-responses")) == both.theirs(
        lambda: client.responses.create(
            model="m",
            instructions="Be brief.",
            input=[{"type": "message", **turn} for turn in TURNS],
            stream=True,
            store=False,
            max_output_tokens=50,
            temperature=0.5,
            reasoning={"effort": "low", "summary": "auto"},
        )
    )


def test_azure_deployment(both):
    client = sdk("openai").AzureOpenAI(
        api_key=KEY, azure_endpoint=both.origin, api_version="2024-10-21"
    )
    provider = both.provider("azure-deployment", resource="r")
    assert both.ours(provider) == both.theirs(chat(client))
    assert both.our_list(provider) == both.theirs(client.models.list)


def test_azure_v1(both):
    client = sdk("openai").OpenAI(api_key=KEY, base_url=f"{both.origin}/openai/v1")
    theirs = both.theirs(chat(client))
    # Azure takes the key in either header, and the plain client knows only OpenAI's.
    assert both.ours(both.provider("azure", resource="r")) == theirs | {"headers": {"api-key": KEY}}


def test_anthropic(both):
    client = sdk("anthropic").Anthropic(api_key=KEY, base_url=both.origin)
    # The SDK sends a Bearer key and 2026-10-21, which has no temperature. We keep the older pair.
    older = {"headers": {"x-api-key": KEY, "anthropic-version": "2023-06-01"}}
    theirs = both.theirs(
        lambda: client.messages.create(
            model="m",
            system="Be brief.",
            messages=TURNS,
            stream=True,
            max_tokens=50,
            thinking={"type": "adaptive", "display": "summarized"},
            output_config={"effort": "low"},
            extra_body={"temperature": 0.5},
        )
    )
    provider = both.provider("anthropic")
    assert both.ours(provider) == theirs | older
    assert both.our_list(provider) == both.theirs(lambda: client.models.list(limit=1000)) | older


@pytest.mark.parametrize(("name", "version"), [("gemini", "v1beta"), ("vertex", "v1beta1")])
def test_gemini(both, name, version):
    options = {"base_url": both.origin, "api_version": version}
    client = sdk("google.genai").Client(
        vertexai=name == "vertex", api_key=KEY, http_options=options
    )
    contents = [
        {"role": role, "parts": [{"text": text}]}
        for role, text in [("user", "a"), ("model", "b"), ("user", "é?")]
    ]
    config = {
        "system_instruction": {"parts": [{"text": "Be brief."}]},
        "max_output_tokens": 50,
        "temperature": 0.5,
        "thinking_config": {"include_thoughts": True, "thinking_level": "low"},
    }
    theirs = both.theirs(
        lambda: list(
            client.models.generate_content_stream(model="m", contents=contents, config=config)
        )
    )
    # Google's JSON takes either spelling of a name, and the SDK leaves these two unconverted.
    thinking = theirs["body"]["generationConfig"]["thinkingConfig"]
    for snake, camel in [
        ("include_thoughts", "includeThoughts"),
        ("thinking_level", "thinkingLevel"),
    ]:
        if snake in thinking:
            thinking[camel] = thinking.pop(snake)
    assert both.ours(both.provider(name)) == theirs
    if name == "vertex":
        assert both.ours(both.provider(name, project="unused-with-a-key")) == theirs


def test_cohere(both):
    client = sdk("cohere").ClientV2(api_key=KEY, base_url=both.origin)
    thinking = {"type": "enabled", "token_budget": 1024}
    provider = both.provider("cohere")
    assert both.ours(provider) == both.theirs(
        lambda: list(
            client.chat_stream(
                model="m", messages=CHAT, max_tokens=50, temperature=0.5, thinking=thinking
            )
        )
    )
    assert both.our_list(provider) == both.theirs(
        lambda: client.models.list(endpoint="chat", page_size=1000)
    )


def test_ollama(both, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", KEY)
    client = sdk("ollama").Client(both.origin)
    options = {"num_predict": 50, "temperature": 0.5}
    theirs = both.theirs(
        lambda: list(client.chat("m", CHAT, stream=True, think="low", options=options))
    )
    assert theirs["body"].pop("tools", []) == []
    provider = both.provider("ollama-cloud")
    assert both.ours(provider) == theirs
    assert both.our_list(provider) == both.theirs(client.list)


def test_bedrock(both, monkeypatch, serve, tls, authority, tmp_path):
    secure = Comparison(serve(*both.server.steps, tls=tls))  # botocore sends keys only over TLS
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    session = sdk("botocore.session").Session()
    runtime, control = (
        session.create_client(service, "us-east-1", endpoint_url=secure.origin)
        for service in ("bedrock-runtime", "bedrock")
    )
    provider, model = both.provider("bedrock", region="us-east-1"), "arn:aws:bedrock:r:1:x/m:0"
    assert both.ours(provider, model) == secure.theirs(
        lambda: runtime.converse_stream(
            modelId=model,
            system=[{"text": "Be brief."}],
            messages=[{"role": t["role"], "content": [{"text": t["content"]}]} for t in TURNS],
            inferenceConfig={"maxTokens": 50, "temperature": 0.5},
            outputConfig={"effort": "low"},
        )
    )
    assert both.our_list(provider) == secure.theirs(
        lambda: control.list_foundation_models(byOutputModality="TEXT", byInferenceType="ON_DEMAND")
    )


# Below, our bodies must fit the types that each SDK publishes, with no field left over.
FORCED = msgspec.structs.replace(AGENT, required_tool="weather", stop=("END",), cache=True)
STRICT = msgspec.structs.replace(
    AGENT, tools=(msgspec.structs.replace(WEATHER, strict=True),), tool_choice="required"
)
RICH = pytest.mark.parametrize(
    "prompt", [AGENT, FORCED, STRICT, JSON_ANSWER], ids=["agent", "forced", "strict", "json"]
)


def plain(value):
    """Pydantic checks an iterable only as it is read."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    is_list = hasattr(value, "__iter__") and not isinstance(value, str)
    return [plain(each) for each in value] if is_list else value


def assert_fits(kind, value):
    """Validation drops the fields that the type lacks, so they show as a difference."""
    adapter = sdk("pydantic").TypeAdapter(kind)
    assert plain(adapter.validate_python(value)) == value


@RICH
def test_rich_chat(prompt):
    types = sdk("openai.types.chat.completion_create_params")
    assert_fits(types.CompletionCreateParamsStreaming, body_of("openai-chat", prompt))


@RICH
def test_rich_responses(prompt):
    types = sdk("openai.types.responses.response_create_params")
    body = body_of("openai-responses", msgspec.structs.replace(prompt, stop=()))
    assert_fits(types.ResponseCreateParamsStreaming, body)


@RICH
def test_rich_anthropic(prompt):
    types = sdk("anthropic.types.message_create_params")
    body = body_of("anthropic", msgspec.structs.replace(prompt, top_p=None))  # gone from the SDK
    assert_fits(types.MessageCreateParamsStreaming, body)


@RICH
def test_rich_gemini(prompt):
    types, body = sdk("google.genai.types"), body_of("gemini", prompt)
    contents = body.pop("contents")
    for content in contents:  # its models forbid unknown fields
        types.Content.model_validate_json(json.dumps(content))
    config = body.pop("generationConfig") | body
    assert_fits(types.GenerateContentConfig, config)
    if prompt.tools:
        assert contents[1]["parts"][0]["thoughtSignature"] == "skip_thought_signature_validator"


@RICH
def test_rich_cohere(both, prompt):
    cohere, body = sdk("cohere"), body_of("cohere", prompt)
    client = cohere.ClientV2(api_key=KEY, base_url=both.origin)
    arguments = {name: value for name, value in body.items() if name != "stream"}
    assert both.theirs(lambda: list(client.chat_stream(**arguments)))["body"] == body
    kinds = {"messages": cohere.ChatMessages, "tools": list[cohere.ToolV2]}
    for name, kind in (kinds | {"response_format": cohere.ResponseFormatV2}).items():
        if name in body:
            sdk("pydantic").TypeAdapter(kind).validate_python(body[name], extra="forbid")


@pytest.mark.parametrize("prompt", [AGENT, JSON_ANSWER], ids=["agent", "json"])
def test_rich_ollama(both, prompt):
    client, body = sdk("ollama").Client(both.origin), body_of("ollama", prompt)
    theirs = both.theirs(lambda: list(client.chat(**body)))["body"]
    if prompt.tools:  # the server takes call ids, and the SDK leaves out those and empty text
        calling, result = body["messages"][2:]
        del calling["tool_calls"][0]["id"], calling["content"], result["tool_call_id"]
        assert body["messages"][1]["images"] == [PICTURE.base64]
    else:
        assert body["format"] == SCHEMA
    assert theirs == {"tools": []} | body


@RICH
def test_rich_bedrock(prompt):
    service = sdk("botocore.session").Session().get_service_model("bedrock-runtime")
    shape = service.operation_model("ConverseStream").input_shape
    body = body_of("bedrock", prompt, "anthropic.claude-sonnet-4-5")
    sdk("botocore.validate").validate_parameters(body | {"modelId": "m"}, shape)
