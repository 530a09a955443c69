"""Real model servers, started once for all tests. `.ci/run` installs them and their model."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.integration.model_servers import serve_llama_cpp, serve_ollama
from tests.integration.programs import find_program, unavailable


@pytest.fixture(scope="session")
def ollama():
    model_dir = os.environ.get("TPSGUI_MODEL_DIR")
    if not model_dir or not Path(model_dir, "model.safetensors").exists():
        unavailable("TPSGUI_MODEL_DIR does not name a copy of HuggingFaceTB/SmolLM2-135M-Instruct")
    program = find_program("ollama", "TPSGUI_OLLAMA")
    # Not tmp_path: pytest keeps those, and this one grows to half a gigabyte.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        serve_ollama(program, Path(model_dir).resolve(), Path(folder)) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def llama_cpp(ollama, tmp_path_factory):
    """Serves the weights that Ollama converted."""
    program = find_program("llama-server", "TPSGUI_LLAMA_SERVER")
    with serve_llama_cpp(program, ollama.gguf, tmp_path_factory.mktemp("llama")) as server:
        yield server


@pytest.fixture
def race_env(tmp_path):
    """The environment for a tpsgui process with settings of its own."""
    return os.environ | {"TPSGUI_HOME": str(tmp_path / "tpsgui")}


# It lists no services, so the bus starts no keyring by itself.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:dir={folder}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


@pytest.fixture
def no_bus():
    """An environment from which nothing of the user's own desktop can be reached."""
    with tempfile.TemporaryDirectory() as home:  # tmp_path is too long for a socket's name
        folders = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR")
        env = {name: f"{home}/{name.lower()}" for name in (*folders, "TPSGUI_HOME")}
        for folder in env.values():
            Path(folder).mkdir(mode=0o700)
        kept = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")
        yield env | {"HOME": home} | {k: os.environ[k] for k in kept if k in os.environ}


@pytest.fixture
def empty_bus(no_bus):
    config = Path(no_bus["HOME"], "bus.conf")
    config.write_text(BUS_CONFIG.format(folder=no_bus["XDG_RUNTIME_DIR"]))
    until_input_closes = ["sh", "-c", 'echo "$DBUS_SESSION_BUS_ADDRESS"; exec cat']
    command = [find_program("dbus-run-session"), f"--config-file={config}", *until_input_closes]
    with subprocess.Popen(
        command, env=no_bus, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as session:
        address = session.stdout.readline().strip()
        assert address, "the bus did not start"
        yield no_bus | {"DBUS_SESSION_BUS_ADDRESS": address}
