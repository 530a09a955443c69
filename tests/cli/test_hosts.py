import re

from tests.support.hosts import SPELLINGS, five_hosts, key_of
from tpsgui.cli.main import main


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
    assert main(["race", "Hi", "--model", "llama 3.3"]) == 2
    assert re.search(r"The nearest: \S*llama-3.3-70b", capsys.readouterr().err)


def test_a_model_whose_hosts_lack_keys_names_them(capsys):
    assert main(["race", "Hi", "--model", "gpt-oss-120b"]) == 2
    assert "none is set up" in capsys.readouterr().err
