import pytest

from tests.support.server import refused_url, response
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import KEYRING, MEMORY, Keys
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.models import fetch_models
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.vault import Vault
from tpsgui.system.errors import UserError

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def catalog():
    return Catalog(providers_file(print))


@pytest.fixture
def keys():
    return Keys(Vault(providers_file(print)))


def add(catalog, url, **fields):
    catalog.save(catalog.checked("mine", Endpoint("openai-chat", url, **fields)))
    return catalog.get("mine")


@pytest.mark.parametrize(
    ("spec", "gets_key"),
    [
        ("mine/m", True),
        ("mine/m@https://A.test:443/v2", True),
        ("mine/m@http://a.test/v1", False),
        ("mine/m@https://a.test:8443/v1", False),
        ("mine/m@https://a.test.b.test/v1", False),
        ("openai-chat/m@https://a.test/v1", False),
        ("openai/m@https://a.test/v1", False),
    ],
)
def test_keys_and_headers_go_only_to_their_origin(catalog, keys, monkeypatch, spec, gets_key):
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    keys.save(add(catalog, "https://a.test/v1", headers={"X-Team": "t"}), f' "Bearer {KEY}"\n')
    headers = keys.credentials(catalog.for_lane(parse_lane(spec))).headers
    assert headers == ({"Authorization": f"Bearer {KEY}", "X-Team": "t"} if gets_key else {})


def test_a_key_does_not_follow_a_provider_that_moves(catalog, keys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    keys.save(add(catalog, "https://a.test"), KEY)
    moved = (
        add(catalog, "https://b.test"),
        catalog.checked("openai", Endpoint("", "https://b.test")),
    )
    assert [keys.credentials(provider).headers for provider in moved] == [{}, {}]


def test_key_sources(catalog, keys, monkeypatch):
    openai = catalog.get("openai")
    with pytest.raises(UserError, match="set OPENAI_API_KEY"):
        keys.credentials(openai)
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment")
    assert keys.source(openai) == "the environment variable OPENAI_API_KEY"
    assert keys.save(openai, KEY) is False
    assert (keys.source(openai), keys.credentials(openai).secrets) == (MEMORY, [KEY])
    keys.forget_key(openai)
    assert keys.credentials(openai).secrets == ["from-environment"]


def test_a_key_in_the_keyring_outlasts_a_restart(catalog, keys, memory_keyring, home):
    mine = add(catalog, "https://a.test")
    assert keys.save(mine, KEY)
    later = Keys(Vault(providers_file(print)))
    assert (later.source(mine), later.credentials(mine).secrets) == (KEYRING, [KEY])
    assert not any(KEY in file.read_text() for file in home.iterdir())
    memory_keyring.locked = True
    with pytest.raises(UserError, match="Unlock"):
        later.credentials(mine)
    memory_keyring.locked = False
    later.forget_all("mine")
    assert (memory_keyring.secrets, later.source(mine)) == ({}, None)


def test_a_key_or_header_is_one_line(catalog, keys):
    with pytest.raises(UserError, match="line break"):
        keys.save(catalog.get("openai"), "a\r\nX-Other: b")
    with pytest.raises(UserError, match="one line"):
        add(catalog, "https://a.test", headers={"X": "a\r\nb"})


def test_listing_models_tests_the_address_and_key(catalog, keys, serve):
    def models(url):
        provider = add(catalog, url)
        return fetch_models(provider, keys.credentials(provider, KEY))

    assert models(serve(response(200, {"data": [{"id": "B"}, {"id": "a"}, 3]})).url) == ["a", "B"]
    with pytest.raises(UserError, match="HTTP 401: bad ••••"):
        models(serve(response(401, {"error": f"bad {KEY}"})).url)
    with pytest.raises(UserError, match="Could not reach"):
        models(refused_url())


def test_a_secret_too_long_for_windows_is_split_across_entries(memory_keyring):
    def vault():
        return Vault(providers_file(print))

    for secret in ("a" * 3000 + "b", "c" * 1281):
        assert vault().set("mine", secret) and vault().get("mine") == secret
        assert max(map(len, memory_keyring.secrets.values())) <= 640
    assert "aaaaaaaa" not in str(memory_keyring.secrets)
    vault().delete("mine")
    assert memory_keyring.secrets == {}


def test_a_model_list_follows_a_redirect_within_its_origin(catalog, keys, serve):
    def answer(request):
        if request.path.startswith("/v1"):
            return response(308, "", {"Location": "/v2/models"})
        return response(200, {"data": [{"id": "moved"}]}, {"Content-Encoding": "none"})

    provider = add(catalog, serve(answer).url)
    assert fetch_models(provider, keys.credentials(provider)) == ["moved"]
