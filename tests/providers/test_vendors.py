import pytest

from tests.support.server import response
from tpsgui.cli.main import main
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.models import fetch_models
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.run.targets import providers_of, request_for
from tpsgui.system.errors import UserError

WORKSPACE = "anthropic-workspace-id"


@pytest.fixture
def catalog():
    catalog = Catalog(providers_file(print))
    for name, answers in {"databricks": {"host": "w.test"}, "bedrock": {"region": "r"}}.items():
        catalog.save(catalog.checked(name, Endpoint(answers=answers)))
    return catalog


def request(catalog, lane):
    return request_for(Timeline(lane, "", Prompt("hi")), *providers_of([lane], catalog))


def test_the_workspace_goes_with_races_and_model_lists_to_its_own_origin(catalog, serve):
    server, other = serve(response(200, {"data": []})), serve()
    assert WORKSPACE not in request(catalog, Lane("anthropic", "m")).headers
    assert main(["providers", "add", "anthropic", server.url, "--set", "workspace=wrkspc_1"]) == 0
    assert main(["race", "Hi", "--lane", "anthropic/m"]) != 0
    fetch_models(catalog.get("anthropic"), Credentials())
    assert [each.headers[WORKSPACE] for each in server.requests] == ["wrkspc_1"] * 2
    assert WORKSPACE not in request(catalog, Lane("anthropic", "m", other.url)).headers
    for mistake in ("wrkspc_a\nb", "sk-ant-made-up-key"):
        assert main(["providers", "add", "anthropic", "--set", f"workspace={mistake}"]) == 2
    assert main(["providers", "add", "anthropic", "--set", "workspace="]) == 0
    assert WORKSPACE not in request(catalog, Lane("anthropic", "m")).headers


@pytest.mark.parametrize("location", ["us", "eu"])
def test_vertex_multi_regions_have_their_own_hosts(catalog, location):
    vertex = catalog.checked("vertex", Endpoint(answers={"project": "p", "location": location}))
    assert vertex.base_url == (
        f"https://aiplatform.{location}.rep.googleapis.com/v1beta1"
        f"/projects/p/locations/{location}/publishers/google"
    )


@pytest.mark.parametrize(
    ("name", "shown", "hidden"),
    [
        (
            "openai",
            ["ft:gpt-4.1:acme:image-captions:1", "gpt-5.5", "o3"],
            ["whisper-1", "gpt-4o-mini-tts", "gpt-image-2", "text-embedding-3-small", "sora-2"],
        ),
        ("groq", ["openai/gpt-oss-120b"], ["whisper-large-v3", "canopylabs/orpheus-v1-english"]),
    ],
)
def test_models_that_cannot_race_are_not_listed(catalog, serve, name, shown, hidden):
    server = serve(response(200, {"data": [{"id": model} for model in shown + hidden]}))
    provider = catalog.checked(name, Endpoint(base_url=server.url))
    assert fetch_models(provider, Credentials()) == shown


ADAPTIVE = {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}
BUDGET = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
DISABLED, BETWEEN_TOOLS = ({"thinking": {"type": kind}} for kind in ("disabled", "between_tools"))
EFFORTS = [
    ("anthropic", "claude-sonnet-5-5", "off", BETWEEN_TOOLS),
    ("anthropic", "claude-sonnet-5", "off", DISABLED),
    ("anthropic", "claude-haiku-5-5", "off", DISABLED),
    (
        "bedrock",
        "us.anthropic.claude-sonnet-5-5",
        "off",
        {"additionalModelRequestFields": BETWEEN_TOOLS},
    ),
    ("databricks", "databricks-claude-opus-4-6", "low", BUDGET),
    ("databricks", "databricks-claude-opus-4-7", "low", ADAPTIVE),
    ("databricks", "system.ai.claude-sonnet-5-5", "off", BETWEEN_TOOLS),
    ("databricks", "databricks-claude-sonnet-5", "off", DISABLED),
    ("deepseek", "deepseek-flash", "max", {"reasoning_effort": "max"}),
    ("moonshot", "kimi-k3", "low", {"reasoning_effort": "low"}),
    ("zai", "glm-5.3", "high", {"reasoning_effort": "high"}),
    ("minimax", "MiniMax-M3.1-Flash", "medium", {"reasoning_effort": "medium"}),
]


@pytest.mark.parametrize(("name", "model", "effort", "fields"), EFFORTS)
def test_effort_is_spelled_for_the_model(catalog, name, model, effort, fields):
    assert fields.items() <= request(catalog, Lane(name, model, effort=effort)).body.items()


@pytest.mark.parametrize(
    ("name", "model", "effort"),
    [
        ("gemini", "gemini-3.5-flash-lite", "off"),
        ("zai", "glm-5.1", "low"),
        ("zai", "glm-4.7", "low"),
        ("minimax", "MiniMax-M3", "low"),
    ],
)
def test_an_effort_that_the_model_lacks_stops_the_race(catalog, name, model, effort):
    with pytest.raises(UserError, match="has no reasoning effort"):
        request(catalog, Lane(name, model, effort=effort))


@pytest.mark.parametrize(
    ("model", "own_limit", "sent"),
    [
        ("us.anthropic.claude-sonnet-5", None, 32_000),
        ("us.anthropic.claude-sonnet-5", 50, 50),
        ("anthropic.claude-3-7-sonnet-20250219-v1:0", None, 32_000),
        ("anthropic.claude-3-5-haiku-20241022-v1:0", None, None),
        ("us.amazon.nova-micro-v1:0", None, None),
    ],
)
def test_claude_on_bedrock_always_gets_a_limit(catalog, model, own_limit, sent):
    timeline = Timeline(Lane("bedrock", model), "", Prompt("hi", max_tokens=own_limit))
    body = request_for(timeline, catalog.get("bedrock")).body
    assert body.get("inferenceConfig", {}).get("maxTokens") == sent
