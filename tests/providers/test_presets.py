"""What each preset sends, and where."""

from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.chat import chunk, ending
from tests.support.racing import PROMPT, results
from tests.support.server import head, response
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.keys import key_header
from tpsgui.providers.models import NoModelList, fetch_models
from tpsgui.providers.presets import presets
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.urls import clean_base_url
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.run.targets import providers_of, request_for
from tpsgui.system.errors import UserError


@pytest.fixture
def catalog():
    catalog = Catalog(providers_file(print))
    for name, preset in presets().items():
        if preset.asks:
            answers = {question.name: question.example for question in preset.asks}
            catalog.save(catalog.checked(name, Endpoint(answers=answers)))
    return catalog


def request(catalog, name, model="m", **settings):
    lane = Lane(name, model, **settings)
    return request_for(Timeline(lane, "", Prompt("hi")), *providers_of([lane], catalog))


def test_every_preset_sends_only_what_was_set_and_each_effort_that_it_offers(catalog):
    for name, provider in catalog.all().items():
        plain = request(catalog, name)
        assert plain.url.startswith("https://" if provider.needs_key else "http://localhost:")
        assert not any(word in str(plain.body) for word in ("temperature", "think", "reason"))
        bodies = [
            str(request(catalog, name, "claude-x", effort=e).body) for e in ("", *provider.efforts)
        ]
        assert len(set(bodies)) == len(bodies), name
        assert not any(mark in "".join(bodies).lower() for mark in ("{level}", "{budget}"))


def test_price_ids_are_known():
    known = {provider.id for provider in pytest.importorskip("genai_prices.data").providers}
    assert {preset.price_id for preset in presets().values()} - known == {""}


@pytest.mark.parametrize(
    ("name", "model", "effort", "field", "value"),
    [
        ("openai", "m", "off", "reasoning_effort", "none"),
        ("openai", "m", "xhigh", "reasoning_effort", "xhigh"),
        ("openrouter", "m", "low", "reasoning", {"effort": "low"}),
        ("deepseek", "m", "off", "thinking", {"type": "disabled"}),
        ("alibaba", "m", "off", "enable_thinking", False),
        ("vllm", "m", "off", "chat_template_kwargs", {"enable_thinking": False}),
        ("ollama", "m", "off", "think", False),
        ("anthropic", "claude-opus-4-6", "low", "output_config", {"effort": "low"}),
        (
            "anthropic",
            "claude-sonnet-4-20250514",
            "low",
            "thinking",
            {"type": "enabled", "budget_tokens": 1024},
        ),
        (
            "bedrock",
            "us.anthropic.claude-haiku-4-5-v1:0",
            "medium",
            "additionalModelRequestFields",
            {"thinking": {"type": "enabled", "budget_tokens": 4096}},
        ),
        (
            "gemini",
            "gemini-2.5-pro",
            "low",
            "generationConfig",
            {"thinkingConfig": {"includeThoughts": True, "thinkingBudget": 1024}},
        ),
    ],
)
def test_effort(catalog, name, model, effort, field, value):
    assert request(catalog, name, model, effort=effort).body[field] == value


@pytest.mark.parametrize(
    ("lane", "message"),
    [
        (Lane("moonshot", "kimi-k2.6", effort="low"), "Choose from off, on"),
        (Lane("gemini", "gemini-2.5-pro", effort="minimal"), "Choose from off, low"),
        (Lane("ai21", "m", effort="off"), "Leave it unset"),
        (Lane("groq", "m", upstream="x"), "cannot pin"),
        (Lane("openrouter", "m", upstream="a, b"), "one name"),
    ],
)
def test_a_setting_that_cannot_be_sent_stops_the_race(catalog, lane, message):
    with pytest.raises(UserError, match=message):
        providers_of([lane], catalog)


def test_pinning_an_upstream(catalog):
    routed = request(catalog, "openrouter", "a/b:free", upstream="groq")
    assert routed.body["provider"] == {"only": ["groq"], "allow_fallbacks": False}
    assert (routed.body["model"], routed.headers["X-OpenRouter-Metadata"]) == (
        "a/b:free",
        "enabled",
    )
    assert (
        request(catalog, "huggingface", "a/b:fastest", upstream="groq").body["model"] == "a/b:groq"
    )


async def test_headers_name_who_served_and_its_own_timing(serve):
    headers = {"X-Inference-Provider": "groq", "Fireworks-Server-Time-To-First-Token": "0.25"}
    lane = Lane("huggingface", "m", serve(head(200, headers), chunk("a"), ending(1)).url)
    with closing(Racer(print)) as racer:
        race = racer.start(await racer.prepare([lane], [PROMPT], Options()))
        await results(race)
    detail = Tally.of(race.lanes[0].timeline).detail
    assert (detail.upstream, detail.timings) == ("groq", {"ttft_s": 0.25})


@pytest.mark.parametrize(
    ("name", "answers", "url"),
    [
        (
            "azure",
            {"resource": "https://r.openai.azure.com/x"},
            "r.services.ai.azure.com/openai/v1",
        ),
        ("databricks", {"host": "https://w.test/?o=1"}, "w.test/serving-endpoints"),
        ("vertex", {}, "aiplatform.googleapis.com/v1beta1/publishers/google"),
        (
            "vertex",
            {"project": "p"},
            "aiplatform.googleapis.com/v1beta1/projects/p/locations/global/publishers/google",
        ),
        (
            "vertex",
            {"project": "p", "location": "l"},
            "l-aiplatform.googleapis.com/v1beta1/projects/p/locations/l/publishers/google",
        ),
    ],
)
def test_answers_make_the_address(catalog, name, answers, url):
    assert catalog.checked(name, Endpoint(answers=answers)).base_url == f"https://{url}"


@pytest.mark.parametrize("host", ["", "a b", "a:b", "a..b"])
def test_a_bad_answer_is_asked_for_again(catalog, host):
    with pytest.raises(UserError, match="needs its workspace host"):
        catalog.checked("databricks", Endpoint(answers={"host": host}))


def test_ollama_host(catalog, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "0.0.0.0")
    assert request(catalog, "ollama").url == "http://127.0.0.1:11434/api/chat"
    monkeypatch.setenv("OLLAMA_HOST", "a:b")
    with pytest.raises(UserError, match="OLLAMA_HOST"):
        request(catalog, "ollama")


@pytest.mark.parametrize(
    ("protocol", "path", "pasted"),
    [
        ("openai-responses", "/v1", ["/v1/responses/"]),
        ("anthropic", "/v1", ["", "/", "/v1/messages"]),
        ("anthropic", "/anthropic/v1", ["/anthropic"]),
        ("gemini", "/v1beta", ["", "/v1beta/models/m:streamGenerateContent?alt=sse"]),
        ("gemini", "/v1", ["/v1/models/m:generateContent", "/v1/models"]),
        ("cohere", "", ["/v2", "/v2/chat", "/v1"]),
        ("ollama", "", ["/api", "/v1/", "/api/chat", "/v1/chat/completions"]),
        ("ollama", "/gateway/v1", ["/gateway/v1/api/chat"]),
        ("bedrock", "", ["/model/a%3A0/converse-stream"]),
    ],
)
def test_pasted_urls(protocol, path, pasted):
    cleaned = {clean_base_url(f"http://h{end}", PROTOCOLS[protocol]) for end in (*pasted, path)}
    assert cleaned == {f"http://h{path}"}


LISTS = {
    "anthropic": {
        "/models?limit=1000": {"data": [{"id": "a"}], "has_more": True, "last_id": "a"},
        "/models?limit=1000&after_id=a": {"data": [{"id": "b"}], "has_more": False, "last_id": "b"},
    },
    "gemini": {
        "/models?pageSize=1000": {
            "models": [
                {"name": "models/a", "supportedGenerationMethods": ["generateContent"]},
                {"name": "models/e", "supportedGenerationMethods": ["embedContent"]},
            ],
            "nextPageToken": "x&=",
        },
        "/models?pageSize=1000&pageToken=x%26%3D": {"models": [{"name": "models/b"}]},
    },
    "vertex": {
        "/v1beta1/publishers/google/models?pageSize=100": {
            "publisherModels": [{"name": f"publishers/google/models/{name}"} for name in "ab"]
        }
    },
    "cohere": {
        "/v1/models?endpoint=chat&page_size=1000": {
            "models": [{"name": "a"}],
            "next_page_token": "t",
        },
        "/v1/models?endpoint=chat&page_size=1000&page_token=t": {"models": [{"name": "b"}]},
    },
    "bedrock": {
        "/foundation-models?byOutputModality=TEXT&byInferenceType=ON_DEMAND": {
            "modelSummaries": [{"modelId": "a"}]
        },
        "/inference-profiles?maxResults=1000": {"inferenceProfileSummaries": [], "nextToken": "t"},
        "/inference-profiles?maxResults=1000&nextToken=t": {
            "inferenceProfileSummaries": [{"inferenceProfileId": "b"}]
        },
    },
    "ollama": {"/api/tags": {"models": [{"model": "a"}, {"model": "b"}]}},
    "together": {
        "/models": [{"id": "a", "type": "chat"}, {"id": "b"}, {"id": "i", "type": "image"}]
    },
    "databricks": {
        "/api/2.0/serving-endpoints": {
            "endpoints": [{"name": "a", "task": "llm/v1/chat"}, {"name": "b"}]
        }
    },
}


@pytest.mark.parametrize("name", LISTS)
def test_model_lists(catalog, serve, name):
    pages = LISTS[name]
    server = serve(lambda request: response(200, pages[request.path]))
    assert fetch_models(replace(catalog.get(name), base_url=server.origin), Credentials()) == [
        "a",
        "b",
    ]
    assert [request.path for request in server.requests] == list(pages)


def test_lists_that_cannot_be_used(catalog, serve):
    server = serve(response(200, {"data": [{"id": "not-a-deployment"}]}))
    azure, vertex = (
        replace(catalog.get(name), base_url=server.url) for name in ("azure", "vertex")
    )
    assert fetch_models(azure, Credentials()) == []
    with pytest.raises(NoModelList):
        fetch_models(vertex, Credentials(key_header(vertex, "key")))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("host", "listed_at"),
    [
        ("bedrock-runtime.eu-west-1.amazonaws.com", "bedrock.eu-west-1.amazonaws.com"),
        ("bedrock-runtime.a.test", "bedrock-runtime.a.test"),
    ],
)
def test_only_aws_itself_lists_on_a_sister_host(host, listed_at):
    assert PROTOCOLS["bedrock"].models_request(f"https://{host}").url.split("/")[2] == listed_at
