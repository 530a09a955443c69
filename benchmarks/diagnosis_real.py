"""`tpsgui diagnose` on real parts: nginx's buffering, Ollama's cold start and llama.cpp's slots.

It needs nginx on PATH, and the model servers that the integration tests use.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
from timing.reference import reference

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.integration.model_servers import MODEL, serve_llama_cpp, serve_ollama
from tests.integration.programs import running, wait_until

PROMPT = "Write a long story about a lighthouse."
NGINX = """daemon off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
  scgi_temp_path t; client_body_buffer_size 1m;
  server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {origin}; proxy_buffering {on}; }} }}
}}"""


def diagnose(title, lane, *flags):
    command = [sys.executable, "-m", "tpsgui", "diagnose", PROMPT, "--json", "--lane", lane, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    (found,) = (result := json.loads(done.stdout))["lanes"]
    checks = found["checks"]
    print(
        f"{title} ({result['id'][:8]}): causes {found['causes']}, "
        f"streams {found['streams_before_queueing']}, caches {found['caches']}, "
        f"reads {found['prefill_tokens_per_s'] or 0:.0f} tokens/s, "
        f"writes {checks['decoding']['tokens_per_s'] or 0:.0f} tokens/s, "
        f"first try {checks['cold_start']['time_s']:.2f} s later, "
        f"lumps {checks['buffering']['gap_s']:.2f} s apart",
        flush=True,
    )


@contextmanager
def serve_nginx(origin, buffering, folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    folder.mkdir()
    (folder / "nginx.conf").write_text(NGINX.format(port=port, origin=origin, on=buffering))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    log = folder / "nginx.log"
    with running(["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"], log) as process:
        wait_until(listens, process, log)
        yield f"http://127.0.0.1:{port}"


def try_nginx(folder):
    """nginx asks in HTTP/1.0, and passes on at once whatever comes in chunks all the same.

    The reference server always sends chunks. An inner nginx takes them off, as Ollama would.
    """
    with reference() as server, serve_nginx(server.origin, "off", folder / "inner") as inner:
        for buffering in ("on", "off"):
            with serve_nginx(inner, buffering, folder / buffering) as origin:
                lane = f"openai-chat/{server.model(200, 45, 68)}@{origin}/v1"
                diagnose(f"nginx, proxy_buffering {buffering}", lane)


def ollama_in(folder):
    model_dir = Path(os.environ["TPSGUI_MODEL_DIR"]).resolve()
    return serve_ollama(os.environ["TPSGUI_OLLAMA"], model_dir, folder)


def try_ollama(folder):
    with ollama_in(folder) as server:
        unload = {"model": MODEL, "keep_alive": 0}
        httpx.post(f"{server.origin}/api/generate", json=unload, trust_env=False)
        for state in ("cold", "warm"):
            diagnose(f"Ollama, {state}", server.lane("ollama", ""), "--max-tokens", "40")


def try_llama_cpp(folder):
    with ollama_in(folder) as ollama:  # it converts the weights
        for slots in (1, 4):
            program = os.environ["TPSGUI_LLAMA_SERVER"]
            with serve_llama_cpp(program, ollama.gguf, folder, slots) as server:
                diagnose(f"llama.cpp, --parallel {slots}", server.lane(), "--max-tokens", "40")


def main():
    parts = {"nginx": try_nginx, "ollama": try_ollama, "llama.cpp": try_llama_cpp}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--keep", metavar="FOLDER", help="keep the history there, to look into")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TPSGUI_HOME"] = arguments.keep or str(Path(folder, "tpsgui"))
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
