import re

from tests.support import chat
from tests.support.hosts import SPELLINGS, five_hosts, key_of
from tests.support.server import head
from tpsgui.cli.main import main
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.model_search import HostedModel
from tpsgui.providers.offers import Offer
from tpsgui.providers.saved import providers_file


def test_an_env_file_then_one_model_on_every_host(serve, memory_keyring, json_of, capsys, tmp_path):
    servers, env_file = five_hosts(serve, tmp_path)
    assert main(["providers", "import", str(env_file), "--dry-run"]) == 0
    assert memory_keyring.secrets == {}
    assert main(["providers", "import", str(env_file)]) == 0
    assert set(memory_keyring.secrets.values()) == set(map(key_of, SPELLINGS))
    assert "made-up" not in "".join(capsys.readouterr())

    found = json_of("hosts", "llama-3.3-70b")
    ready = {each["model"]: each for each in found if each["ready"]}
    assert all(ready[model]["same_model"] for model in SPELLINGS.values())
    assert ready["llama3.3:70b-fp8"]["variant"] == "fp8"
    assert not ready["llama-3.1-8b"]["same_model"]
    assert [each["same_model"] for each in found] == sorted(e["same_model"] for e in found)[::-1]
    unready = next(each for each in found if each["provider"] == "openrouter")
    assert not unready["ready"] and unready["input_usd_per_million"] is not None

    assert len(json_of("race", "Hi", "--model", "Llama 3.3 70B")["lanes"]) == 5
    assert {name: each.requests[-1].json["model"] for name, each in servers.items()} == SPELLINGS
    assert len(json_of("race", "Hi", "--model", "llama 3.3")["lanes"]) == 5
    assert {name: each.requests[-1].json["model"] for name, each in servers.items()} == SPELLINGS
    assert main(["race", "Hi", "--model", "llama 3.1"]) == 2
    assert re.search(r"several sizes.*8b.*70b", capsys.readouterr().err)
    assert main(["race", "Hi", "--model", "llam 3.3"]) == 2
    assert re.search(r"The nearest: \S*llama-3.3-70b", capsys.readouterr().err)


def test_a_hosts_ordinary_service_is_chosen_over_a_special_one():
    groq = Catalog(providers_file(print)).get("groq")
    offers = [Offer(groq, f"llama-3.3-70b-{service}") for service in ("specdec", "versatile")]
    assert HostedModel(offers).best_offers("llama 3.3 70b") == offers[1:]
    assert HostedModel(offers).best_offers("llama 3.3 70b specdec") == offers[:1]


def test_the_json_warns_of_another_model(serve, json_of):
    other = chat.event({"model": "llama-3.1-8b", "choices": []})
    server = serve(lambda request: [head(), chat.words(3, 0), other, chat.ending(3)])
    lanes = [f"openai-chat/{model}@{server.url}" for model in ("llama-3.3-70b", "Llama3.1:8B")]
    found = json_of("race", "Hi", "--lane", *lanes)["lanes"]
    assert ["other_model" in lane["warnings"] for lane in found] == [True, False]


def test_a_model_whose_hosts_lack_keys_names_them(capsys):
    assert main(["race", "Hi", "--model", "gpt-oss-120b"]) == 2
    assert "none is set up" in capsys.readouterr().err
