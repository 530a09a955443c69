"""Coverage-guided fuzzing of every decoder, and of all that its events go through.

    pip install atheris
    python -m tests.fuzz.fuzz_decoders CORPUS_FOLDER -max_total_time=600

An input's first byte picks the protocol, and its second how the lines after it are sent. Give a
crash file in place of the folder to run it again.
"""

import json
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tpsgui.protocols", "tpsgui.measure"]):
    from tests.fuzz.invariants import check_body, check_stream
    from tests.fuzz.samples import ABSURD, BODIES, framed, wire

_PROTOCOLS = list(BODIES)
_AS_EVENTS, _AS_READS, _AS_BODY = range(3)


def fuzz_one(data):
    if len(data) < 2:
        return
    protocol, manner, rest = _PROTOCOLS[data[0] % len(_PROTOCOLS)], data[1] % 3, data[2:]
    if manner == _AS_EVENTS:  # framed for it, since it would never guess Bedrock's checksums
        check_stream(protocol, [framed(protocol, line) for line in rest.split(b"\n")])
    elif manner == _AS_READS:
        size = data[1] + 1
        check_stream(protocol, [rest[n : n + size] for n in range(0, len(rest), size)])
    else:
        check_body(protocol, rest)


def _seeds():
    for number, (protocol, bodies) in enumerate(BODIES.items()):
        lines = "\n".join(map(json.dumps, bodies))
        yield bytes([number, _AS_EVENTS]) + lines.encode()
        yield bytes([number, _AS_EVENTS]) + lines.replace(" word", "<think>a</th").encode()
        yield bytes([number, _AS_READS + 90]) + b"".join(wire(protocol, bodies))
        yield bytes([number, _AS_BODY]) + b'{"data":[{"id":"m"}],"models":[{"name":"m"}]}'
    yield bytes([0, _AS_BODY]) + b"<html><title>a &#38; b</title>"


def _dictionary():
    """libFuzzer cannot see inside `json.loads`, so it is told the words that matter."""
    words = [json.dumps(value) for value in ABSURD]
    words += ["<think>", "</think>", "\\ud83d", "\\n", '"error":', "event: error\n", "[DONE]"]
    return "\n".join('"' + "".join(f"\\x{b:02x}" for b in w[:40].encode()) + '"' for w in words)


if __name__ == "__main__":
    arguments, corpus = sys.argv, Path(sys.argv[1])
    if not corpus.is_file():
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(_seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
        (corpus / "words.dict").write_text(_dictionary())
        arguments = [*arguments, f"-dict={corpus / 'words.dict'}", f"-artifact_prefix={corpus}-"]
    atheris.Setup(arguments, fuzz_one)
    atheris.Fuzz()
