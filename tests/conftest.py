"""Every test runs in a scratch home, with none of the developer's keys, proxies or keyring."""

import gc
import os
import re
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
from hypothesis import settings

from tests.support.forked_children import ForkedChild
from tests.support.server import Server
from tpsgui.providers.presets import presets
from tpsgui.system.tokenizer import load_local

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Cloud libraries must never ask a metadata server. google-auth reads its switch on import.
_NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
os.environ.update(_NO_METADATA)

_PERSONAL = re.compile(r".*_(API_KEY|PROXY)|(AWS|GOOGLE|GCLOUD|CLOUDSDK|GCE)_.*", re.IGNORECASE)
_CLOUD_PATHS = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG")


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the groups
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture run in one worker, so that it is set up once."""
    # The slowest start first, or one worker would end with them while the others stand idle.
    items.sort(key=lambda item: item.path.parent.name not in ("integration", "ui"))
    for item in items:
        fixtures = getattr(item, "_fixtureinfo", None)
        scopes = {each[-1].scope for each in fixtures.name2fixturedefs.values()} if fixtures else ()
        if "ollama" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("model-servers"))
        elif "module" in scopes:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # or each later collection walks every imported module and collected test


def _preset_variables():
    for preset in presets().values():
        yield from (*preset.key_env, preset.address_env)
        for question in preset.asks:
            yield from question.env


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Set through the environment, so that child processes and wider fixtures have it too."""
    personal = set(_preset_variables())
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in _NO_METADATA and (name in personal or _PERSONAL.fullmatch(name)):
                patch.delenv(name)
        cloud = tmp_path_factory.mktemp("cloud")
        for name in _CLOUD_PATHS:
            patch.setenv(name, str(cloud / name.lower()))
        patch.setenv("TPSGUI_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("TPSGUI_NO_DOWNLOAD", "1")
        patch.setenv("WAKEPY_FAKE_SUCCESS", "1")
        patch.delenv("TPSGUI_PROCESSES", raising=False)
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        if sys.platform == "linux":
            patch.setattr("tpsgui.engine.process.start_child", ForkedChild)
            patch.setattr("tpsgui.demo.client.start_child", ForkedChild)
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_application(_isolated_session, qapp):
    """A report would start Qt without widgets, and any window in that worker would then abort."""


@pytest.fixture
def no_vocabulary(monkeypatch):
    """Saves half a second in each tpsgui process, where exact token counts do not matter."""
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def memory_keyring():
    """A working keyring for this process. Without this fixture there is none."""
    import keyring

    from tests.support.keyrings import MemoryKeyring

    before, backend = keyring.get_keyring(), MemoryKeyring()
    keyring.set_keyring(backend)
    yield backend
    keyring.set_keyring(before)


@pytest.fixture
def serve():
    """`serve(*steps)` starts a `Server` that stops with the test."""
    with ExitStack() as stack:
        yield lambda *steps, **options: stack.enter_context(Server(*steps, **options))


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def tls(authority):
    """A server's context for 127.0.0.1 and model.test."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "model.test").configure_cert(context)
    return context


@pytest.fixture(scope="session")
def count_tokens():
    return load_local() or pytest.skip("TIKTOKEN_CACHE_DIR does not hold o200k_base")


@pytest.fixture(scope="session")
def referee():
    """The base URL of the reference server."""
    script = os.environ.get("TPSGUI_REFEREE", "")
    if not Path(script).is_file() or sys.platform != "linux":
        pytest.skip("needs Linux, and TPSGUI_REFEREE naming the reference server")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.kill()
