"""Real model servers, started once for all tests. `.ci/run` installs them and their model."""

import os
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
