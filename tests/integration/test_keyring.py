"""Keys in a real gnome-keyring, on a private bus. Each step is a process of its own."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.integration.programs import find_program, run_python, run_race, running, wait_until
from tpsgui.providers.keys import KEYRING, MEMORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="gnome-keyring is for Linux")

KEY = "sk-made-up-4f9c2a7e81d3"
OPEN_KEYS = """
import json, sys
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.vault import Vault

file = providers_file(sys.exit)
catalog, keys = Catalog(file), Keys(Vault(file))
provider = catalog.checked("mine", Endpoint("openai-chat", sys.argv[1]))
catalog.save(provider)
"""
SAVE = "[keys.save(provider, input()), keys.source(provider), keys.credentials(provider).secrets]"
LOOK = "[keys.source(provider), keys.credentials(provider).secrets]"
LIST_SECRETS = """
import secretstorage

for collection in secretstorage.get_all_collections(secretstorage.dbus_init()):
    for item in collection.get_all_items():
        print(item.get_secret().decode())
"""


def evaluate(expression, base_url, env):
    """Point the provider "mine" at `base_url` in a new process, and evaluate this there."""
    script = f"{OPEN_KEYS}\nprint(json.dumps({expression}))"
    return json.loads(run_python("-c", script, base_url, env=env, stdin=KEY))


def secrets_in_keyring(env):
    return run_python("-c", LIST_SECRETS, env=env).split()


def files_holding_the_key(env):
    files = [path for path in Path(env["HOME"]).rglob("*") if path.is_file()]
    assert Path(env["TPSGUI_HOME"], "providers.json") in files
    return [path for path in files if KEY.encode() in path.read_bytes()]


@contextmanager
def gnome_keyring(env):
    from jeepney import message_bus
    from jeepney.io.blocking import Proxy, open_dbus_connection

    program = find_program("gnome-keyring-daemon")
    command = [program, "--foreground", "--unlock", "--components=secrets"]
    log = Path(env["HOME"], "keyring.log")
    with (
        open_dbus_connection(env["DBUS_SESSION_BUS_ADDRESS"]) as connection,
        running(command, log, env=env, stdin=subprocess.PIPE) as daemon,
    ):
        daemon.stdin.write(b"login password")
        daemon.stdin.close()
        bus = Proxy(message_bus, connection)
        wait_until(lambda: bus.NameHasOwner("org.freedesktop.secrets")[0], daemon, log)
        yield


@pytest.fixture
def desktop(empty_bus):
    with gnome_keyring(empty_bus):
        yield empty_bus


class NotingHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(f"{self.requestline}\n{self.headers}{body.decode()}")
        chunk = {"choices": [{"delta": {"content": "Hello"}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


@contextmanager
def noting_server():
    with HTTPServer(("127.0.0.1", 0), NotingHandler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def server():
    with noting_server() as server:
        yield server


def test_a_key_outlives_tpsgui_and_the_keyring_daemon_and_is_in_no_file(empty_bus, server):
    with gnome_keyring(empty_bus):
        assert evaluate(SAVE, server.url, empty_bus) == [True, KEYRING, [KEY]]
    with gnome_keyring(empty_bus):
        assert evaluate(LOOK, server.url, empty_bus) == [KEYRING, [KEY]]
    assert files_holding_the_key(empty_bus) == []


def test_a_key_is_sent_only_to_the_origin_it_was_saved_for(desktop, server):
    evaluate(SAVE, server.url, desktop)
    with noting_server() as other:
        lanes = ["mine/model", f"mine/model@{other.url}", f"openai-chat/model@{other.url}"]
        results = run_race("Hi", lanes, env=desktop)
        assert evaluate(LOOK, other.url, desktop) == [None, []]  # the provider has moved
        results += run_race("Hi", ["mine/model"], env=desktop)

    assert [f"Bearer {KEY}" in request for request in server.requests] == [True]
    assert [KEY in request for request in other.requests] == [False] * 3
    assert KEY not in json.dumps(results)
    assert files_holding_the_key(desktop) == []


@pytest.mark.parametrize("forget", ["keys.forget_key(provider)", "keys.forget_all('mine')"])
def test_a_forgotten_key_leaves_the_keyring(desktop, server, forget):
    evaluate(SAVE, server.url, desktop)
    assert secrets_in_keyring(desktop) == [KEY]

    evaluate(forget, server.url, desktop)

    assert secrets_in_keyring(desktop) == []
    assert evaluate(LOOK, server.url, desktop) == [None, []]


@pytest.mark.parametrize("without_service", ["no_bus", "empty_bus"])
def test_without_a_secret_service_a_key_is_held_in_memory_only(request, server, without_service):
    env = request.getfixturevalue(without_service)

    assert evaluate(SAVE, server.url, env) == [False, MEMORY, [KEY]]
    assert evaluate(LOOK, server.url, env) == [None, []]
    assert files_holding_the_key(env) == []
