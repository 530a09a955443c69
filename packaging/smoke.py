"""Race through an installed tpsgui's window and export in every format, on loopback only.

python packaging/smoke.py [--bundle] PROGRAM

Run it with a Python that has tpsgui. --bundle also requires PROGRAM to carry the vocabulary
and the manual.
"""

import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import ClassVar

from PIL import Image

from tpsgui.reports.background import ReportOrder, Update
from tpsgui.system.children import CHILD_FLAG
from tpsgui.system.pipes import read_messages, write_message

TIMEOUT_S = 180
RACE_MARKS = {"png": b"PNG", "gif": b"GIF89a", "csv": b"sprinter", "md": b"|", "json": b"{"}
REPORT_MARKS = {"pdf": b"%PDF", "html": b"<style", "xlsx": b"PK", "csv": b"sprinter"}
PLAN = 'lanes = ["{}"]\nrounds = 3\nwarmup = 0\n[workload]\nmax_tokens = 30\n'
CODE_REPLY = "```python\ndef one():\n    return 1\n```\n"


class CodeReplyHandler(BaseHTTPRequestHandler):
    """Answers any chat request with a block of code, which no demo lane writes."""

    bodies: ClassVar[list[bytes]] = []

    def do_POST(self) -> None:
        self.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        chunk = {"choices": [{"delta": {"content": CODE_REPLY}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def coding_lane() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), CodeReplyHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"openai-chat/coder@http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"smoke: FAILED: {what}")
    print(f"smoke: {what}", flush=True)


def expect_file(name: str, mark: bytes) -> None:
    data = Path(name).read_bytes()
    expect(mark in data[:4096], f"wrote {name} ({len(data):,} bytes)")


def run(*command: str, **variables: str) -> bytes:
    done = subprocess.run(
        command, input=b"", capture_output=True, timeout=TIMEOUT_S, env=os.environ | variables
    )
    said = done.stderr.decode(errors="replace")
    if done.returncode or "Traceback" in said:
        sys.exit(f"smoke: FAILED: {' '.join(command)} gave status {done.returncode}\n{said}")
    return done.stdout


def race_and_export(program: str, is_bundle: bool) -> None:
    flags = ("--lane", "demo/sprinter", "demo/sprinter:ttft=300", "--max-tokens", "40")
    race = json.loads(run(program, "race", "Hello", *flags, "--window", "--json"))
    lanes = race["lanes"]
    expect([lane["output_tokens"] for lane in lanes] == [40, 40], "raced two lanes in the window")
    if is_bundle:
        estimated = any(lane["standard_tokens_estimated"] for lane in lanes)
        expect(not estimated, "counted with the bundled vocabulary")
    marks = RACE_MARKS | ({"mp4": b"ftyp"} if shutil.which("ffmpeg") else {})
    for suffix, mark in marks.items():
        run(program, "export", race["id"], f"race.{suffix}")
        expect_file(f"race.{suffix}", mark)


def highlight_code(program: str) -> None:
    """Pygments imports a lexer by name when code is first drawn, and raises if it is missing."""
    with coding_lane() as lane:
        lanes = (lane, "demo/sprinter")
        race = json.loads(run(program, "race", "Hi", "--max-tokens=40", "--json", "--lane", *lanes))
    expect(race["lanes"][0]["answer"] == CODE_REPLY, "received a block of code")
    run(program, "export", race["id"], "code.gif")
    expect_file("code.gif", b"GIF89a")


def send_and_draw_pictures(program: str) -> None:
    """Qt reads these formats through plugins. A logo is read as a thumbnail is, but fails aloud."""
    names = [f"picture.{suffix}" for suffix in ("jpg", "gif", "webp")]
    for name in names:
        Image.new("RGB", (64, 64), "teal").save(name)
    jpeg = base64.b64encode(Path(names[0]).read_bytes())
    part = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg.decode()}"}}
    content = [{"type": "text", "text": "What is this?"}, part]
    Path("image.json").write_text(json.dumps({"messages": [{"role": "user", "content": content}]}))
    with coding_lane() as lane:
        said = run(program, "race", "--request=image.json", "--lane", lane, "--window", "--json")
    expect(jpeg in CodeReplyHandler.bodies[-1], "raced with a JPEG in the prompt")
    for name in names:
        run(program, "export", json.loads(said)["id"], f"{name}.png", "--logo", name)
        expect_file(f"{name}.png", b"PNG")


def share_a_load(program: str) -> None:
    Path("load.toml").write_text("concurrency = 2\n" + PLAN.format("demo/sprinter"), "utf-8")
    said = run(program, "bench", "load.toml", "--json", TPSGUI_PROCESSES="2")
    tokens = [request["output_tokens"] for request in json.loads(said)["requests"]]
    expect(tokens == [30] * 6, "shared a load between two measuring processes")


def check_a_schema(program: str) -> None:
    """The demo answers with a value of the schema's types, which ignores this minimum."""
    schema = {"type": "object", "properties": {"count": {"type": "integer", "minimum": 10**9}}}
    request = {
        "messages": [{"role": "user", "content": "Count"}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}},
    }
    Path("request.json").write_text(json.dumps(request), encoding="utf-8")
    said = run(program, "race", "--request=request.json", "--lane=demo/sprinter", "--json")
    expect(json.loads(said)["lanes"][0]["grade"] == "breaks_schema", "checked a JSON schema")


def find_the_manual(program: str) -> None:
    folder = Path(program).parent
    bundle = folder.parent if sys.platform == "darwin" else folder
    expect(any(bundle.rglob("tpsgui/docs/command-line.md")), "found the manual")


def benchmark_and_report(program: str) -> None:
    Path("plan.toml").write_text(PLAN.format("demo/sprinter"), encoding="utf-8")
    flags = [f"--report=report.{suffix}" for suffix in REPORT_MARKS]
    run_id = json.loads(run(program, "bench", "plan.toml", "--json", *flags))["id"]
    for suffix, mark in REPORT_MARKS.items():
        expect_file(f"report.{suffix}", mark)

    # The window exports through a child process, so ask that as the window does.
    command = [program, CHILD_FLAG, "tpsgui.reports"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        write_message(child.stdin, ReportOrder([run_id], "child.pdf"))
        updates = list(read_messages(child.stdout, Update))
    expect(updates and updates[-1].done, "the exporting process finished")
    expect_file("child.pdf", b"%PDF")


def look_up_a_price(program: str) -> None:
    Path("priced.toml").write_text(PLAN.format("openai/gpt-4o"), encoding="utf-8")
    said = run(program, "bench", "priced.toml", "--dry-run", OPENAI_API_KEY="never-sent")
    expect(b"Cost: about" in said, "found a list price")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--bundle", action="store_true")
    arguments = parser.parse_args()
    program, before = str(arguments.program.absolute()), Path.cwd()
    if arguments.bundle:
        os.environ.pop("TIKTOKEN_CACHE_DIR", None)
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        print("smoke: there is no display, so the window is drawn off screen")
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory(prefix="tpsgui smöke ") as folder:
        os.environ.update(TPSGUI_HOME=folder, TPSGUI_NO_DOWNLOAD="1")
        os.chdir(folder)
        try:
            race_and_export(program, arguments.bundle)
            highlight_code(program)
            send_and_draw_pictures(program)
            check_a_schema(program)
            share_a_load(program)
            benchmark_and_report(program)
            look_up_a_price(program)
            if arguments.bundle:
                find_the_manual(program)
        finally:
            os.chdir(before)


if __name__ == "__main__":
    main()
