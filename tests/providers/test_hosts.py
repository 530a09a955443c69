import asyncio

import pytest

from tests.support.hosts import host, key_of
from tests.support.server import HANG
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.env_file import read_env_file
from tpsgui.providers.hosts import Hosts
from tpsgui.providers.keys import Keys, clean_key
from tpsgui.providers.prices import OwnPrices
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.vault import Vault
from tpsgui.system.errors import UserError

KEY = "gsk_madeUp0123456789abcdef"


@pytest.fixture
def stores():
    file = providers_file(print)
    vault = Vault(file)
    return Catalog(file, vault), Keys(vault)


def endpoint(stores, name, url, key=""):
    catalog, keys = stores
    catalog.save(provider := catalog.checked(name, Endpoint("openai-chat", url)))
    if key:
        keys.save(provider, key)


def test_the_price_data_gives_hosts_offline_in_spellings_that_can_be_sent(stores):
    hosts = Hosts(*stores, OwnPrices(print))
    for query in ("gpt oss 120", "OpenAI/GPT-OSS-120B", "gpt-oss:120b", "oss 120"):
        assert hosts.search(query)[0].title == "gpt-oss-120b"
    offers = {o.provider.name: o for o in hosts.search("gpt-oss-120b")[0].best_offers("")}
    assert offers["fireworks"].model == "accounts/fireworks/models/gpt-oss-120b"
    assert offers["openrouter"].model == "openai/gpt-oss-120b"
    assert not offers.keys() & {"openai", "gemini", "vertex"}
    assert hosts.price(offers["groq"]).output_usd_per_million > 0
    assert hosts.ready == set() and hosts.search("no such thing") == []


async def test_a_silent_host_holds_up_no_other_and_a_refused_key_is_not_ready(stores, serve):
    spelling = "accounts/quick/models/llama-v3p3-70b-instruct"
    endpoint(stores, "quick", serve(host("quick", spelling)).url, key_of("quick"))
    endpoint(stores, "locked", serve(host("locked", spelling)).url, KEY)
    endpoint(stores, "silent", serve(HANG).url)
    hosts, answers = Hosts(*stores, OwnPrices(print)), asyncio.Queue()
    asking = asyncio.ensure_future(hosts.refresh(lambda: answers.put_nowait(1)))
    await answers.get(), await answers.get()
    assert hosts.waiting == {"silent"} and hosts.ready == {"quick", "silent"}
    assert spelling in [offer.model for offer in hosts.search("Llama 3.3")[0].offers]
    asking.cancel()
    assert "quick" in Hosts(*stores, OwnPrices(print)).search("llama 3.3 70b")[0].hosts


@pytest.mark.parametrize(
    "pasted",
    [
        f"GROQ_API_KEY={KEY}",
        f'export GROQ_API_KEY="{KEY}"  # mine\n',
        f"$env:GROQ_API_KEY = '{KEY}'",
        f'set "GROQ_API_KEY={KEY}"',
        f"api_key = {KEY}",
        f"Authorization: Bearer {KEY}",
    ],
)
def test_a_pasted_line_gives_only_its_key(pasted, stores):
    assert clean_key(pasted, stores[0].get("groq")) == KEY


@pytest.mark.parametrize("key", ["ABSKQmVkcm9ja0FQSUtleQ==", "QUJDREVGkey=", "ab=cd0123456789"])
def test_a_key_may_hold_an_equals_sign(key):
    assert clean_key(key) == key


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [(f"OPENAI_API_KEY={KEY}", "key of OpenAI"), ("GROQ_API_KEY=", "empty"), ("YOUR_KEY", "place")],
)
def test_what_is_not_this_providers_key_is_refused(pasted, cause, stores):
    with pytest.raises(UserError, match=cause):
        clean_key(pasted, stores[0].get("groq"))


def found_in(text, stores, folder):
    (folder / ".env").write_bytes(text.encode("utf-8-sig"))
    file = read_env_file(folder / ".env", *stores)
    return {each.provider.name: (each.provider.base_url, each.key) for each in file.found}, file


def test_an_env_file_as_people_write_it(stores, tmp_path):
    lines = [
        f'export GROQ_API_KEY="{KEY}" # work',
        "CEREBRAS_API_KEY=your-cerebras-key-here",
        "STRIPE_API_KEY=sk_live_1",
        "DATABASE_URL=postgres://me:pw@db/app",
        "what is this",
        "DATABRICKS_TOKEN = 'dapi0123'",
        "DATABRICKS_HOST=https://dbc-1.cloud.databricks.com/",
        "AWS_BEARER_TOKEN_BEDROCK=ABSK0123==",
        "AWS_REGION=eu-west-1",
    ]
    found, file = found_in("\r\n".join(lines), stores, tmp_path)
    assert found == {
        "groq": ("https://api.groq.com/openai/v1", KEY),
        "databricks": ("https://dbc-1.cloud.databricks.com/serving-endpoints", "dapi0123"),
        "bedrock": ("https://bedrock-runtime.eu-west-1.amazonaws.com", "ABSK0123=="),
    }
    assert [note.split()[0] for note in file.skipped] == [
        "Line",
        "CEREBRAS_API_KEY",
        "STRIPE_API_KEY",
    ]
    assert "sk_live_1" not in repr(file) and KEY not in repr(file)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://api.openai.com/v1", "openai"),
        ("https://llm.corp.test/v1", "llm.corp.test"),
    ],
)
def test_a_key_goes_to_the_address_beside_it(address, name, stores, tmp_path):
    for _ in range(2):  # importing again makes no second endpoint
        found, file = found_in(f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={address}", stores, tmp_path)
        assert found == {name: (address, KEY)}
        file.found[0].save(*stores)


@pytest.mark.parametrize("text", ["", "PORT=80", "\0\1", "#" * 2_000_000], ids=len)
def test_a_file_without_keys_is_refused(text, stores, tmp_path):
    with pytest.raises(UserError, match=r"\.env (holds no|is not UTF-8|is over)"):
        found_in(text, stores, tmp_path)
