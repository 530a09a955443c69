"""Other benchmark tools, each from a virtualenv of its own and kept to loopback by its options."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from timing.reference import Load, Reference
from timing.scoring import Reading, Score
from tpsgui.demo.pace import script

TOKENIZER_VARIABLE = "TPSGUI_PEER_TOKENIZER"
_LONGEST_RUN_S = 180


@dataclass(frozen=True)
class _Run:
    program: Path
    folder: Path
    tokenizer: str
    server: Reference
    model: str
    load: Load

    def call(self, *arguments: object) -> None:
        # A home of its own keeps the tool's caches out of the user's.
        variables = os.environ | {"HOME": str(self.folder), "NO_PROXY": "127.0.0.1"}
        command = [str(each) for each in (self.program, *arguments)]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=_LONGEST_RUN_S,
        )
        if done.returncode:
            sys.exit(f"{self.program.name} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def _aiperf(run: _Run) -> list[Reading]:
    pace = ("--concurrency", run.load.workers)
    if run.load.rate:
        pace = ("--request-rate", run.load.rate, "--arrival-pattern", "constant")
    run.call(
        *("profile", "--url", run.server.origin, "--model", run.model),
        *("--endpoint-type", "chat", "--streaming", "--tokenizer", run.tokenizer),
        *("--isl", 64, "--osl", 200),
        *(*pace, "--request-count", run.load.requests),
        *("--no-gpu-telemetry", "--no-server-metrics", "--ui", "none"),
    )
    (export,) = run.folder.rglob("profile_export.jsonl")
    return [
        Reading(
            metrics["time_to_first_token"]["value"] / 1000,
            metrics.get("output_token_throughput_per_user", {}).get("value"),
        )
        for metrics in (json.loads(line)["metrics"] for line in export.read_text().splitlines())
    ]


def _guidellm(run: _Run) -> list[Reading]:
    backend = f"kind=openai_http,target={run.server.origin},model={run.model}"
    if "," in run.model:  # the demo's names cannot be spelled in that form
        fields = {"kind": "openai_http", "target": run.server.origin, "model": run.model}
        backend = json.dumps(fields | {"validate_backend": False})
    else:
        backend += ",validate_backend=false"
    rate, workers = run.load.rate, run.load.workers
    profile = f"kind=constant,rate={rate}" if rate else f"kind=concurrent,streams={workers}"
    run.call(
        *("run", "--backend", backend),
        *("--tokenizer", f"kind=huggingface_auto,model={run.tokenizer}"),
        *("--data", "kind=synthetic_text,prompt_tokens=64,output_tokens=200"),
        *("--profile", profile),
        *("--constraint", f"kind=max_requests,count={run.load.requests}"),
        *("--output", "kind=json,path=out.json"),
    )
    (benchmark,) = json.loads((run.folder / "out.json").read_text())["benchmarks"]
    return [
        Reading(
            request["time_to_first_token_ms"] / 1000,
            1000 / gap_ms if (gap_ms := request["inter_token_latency_ms"]) else None,
        )
        for request in benchmark["requests"]["successful"]
    ]


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def _llama_benchy(run: _Run) -> list[Reading]:
    (run.folder / "book.txt").write_text(script().answer * 50)
    with HTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=run.folder)) as books:
        threading.Thread(target=books.serve_forever, daemon=True).start()
        try:
            run.call(
                *("--base-url", run.server.base_url, "--model", run.model),
                *("--tokenizer", run.tokenizer),
                *("--book-url", f"http://127.0.0.1:{books.server_port}/book.txt"),
                *("--pp", 64, "--tg", 200, "--concurrency", run.load.workers),
                *("--runs", run.load.requests // run.load.workers),
                *("--no-warmup", "--no-adapt-prompt", "--skip-coherence"),
                *("--format", "json", "--save-result", "out.json"),
            )
        finally:
            books.shutdown()
    (benchmark,) = json.loads((run.folder / "out.json").read_text())["benchmarks"]
    ttfts_ms = benchmark["e2e_ttft"]["values"]
    rates = (benchmark["tg_req_throughput"] or {}).get("values", [])
    rates += [None] * (len(ttfts_ms) - len(rates))
    return [Reading(ms / 1000, rate) for ms, rate in zip(ttfts_ms, rates, strict=True)]


@dataclass(frozen=True)
class Peer:
    name: str
    variable: str
    """Names its virtualenv."""
    read: Callable[[_Run], list[Reading]]
    takes_a_rate: bool = True

    def measure(self, server: Reference, model: str, load: Load) -> Score:
        program = Path(os.environ[self.variable], "bin", self.name).absolute()
        tokenizer = str(Path(os.environ[TOKENIZER_VARIABLE]).absolute())
        with tempfile.TemporaryDirectory() as folder:
            run = _Run(program, Path(folder), tokenizer, server, model, load)
            return Score.by_rank(self.read(run), server.take_truths())


PEERS = (
    Peer("aiperf", "TPSGUI_AIPERF", _aiperf),
    Peer("guidellm", "TPSGUI_GUIDELLM", _guidellm),
    Peer("llama-benchy", "TPSGUI_LLAMA_BENCHY", _llama_benchy, takes_a_rate=False),
)


def installed_peers() -> list[Peer]:
    peers = [peer for peer in PEERS if os.environ.get(peer.variable)]
    # Given anything but a folder, the peers would look for the tokenizer on the network.
    if peers and not Path(os.environ.get(TOKENIZER_VARIABLE, ""), "tokenizer.json").is_file():
        sys.exit(f"{TOKENIZER_VARIABLE} must name a folder that holds GPT-2's tokenizer.json.")
    return peers
