"""Records a model's replies to varied prompts, for finish_estimate.py to score.

    python benchmarks/finish_replies.py LANE FILE.jsonl [--at-once 4]
    python benchmarks/finish_replies.py LANE FILE.jsonl --repeated 6

The first sends every prompt with the model's own sampling. The second sends that many prompts
twice at temperature 0. Arrival times and token counts are added to the file, and no text.
"""

import argparse
import asyncio
import tomllib
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path

import msgspec

from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options

DATA = Path(__file__).parent / "data"
MAX_TOKENS = 1024


class Recorded(msgspec.Struct):
    group: str
    prompt: str
    max_tokens: int
    complete: bool
    """False if the token limit ended it."""
    gaps_ms: list[float]
    """Before each arrival."""
    tokens: list[int]


def read(path: Path) -> list[Recorded]:
    return msgspec.json.Decoder(Recorded).decode_lines(path.read_bytes())


async def _reply(racer: Racer, lane: Lane, group: str, prompt: Prompt) -> Recorded:
    race = racer.start(await racer.prepare([lane], [prompt], Options()), save=False)
    await race.finished.wait()
    tally = race.lanes[0].tally
    if not (tally.succeeded and tally.finish):
        raise SystemExit(f"The request failed: {tally.end}")
    times_s, totals = [0, *tally.text.times_s], [0, *tally.text.totals["standard_tokens"]]
    print(f"{totals[-1]:5} tokens {times_s[-1]:5.1f} s  {prompt.text}", flush=True)
    return Recorded(
        group,
        prompt.text,
        MAX_TOKENS,
        tally.finish.kind == "complete",
        [round(1000 * (after - before), 1) for before, after in pairwise(times_s)],
        [after - before for before, after in pairwise(totals)],
    )


async def _record(lane: Lane, path: Path, repeated: int, at_once: int, most: int | None) -> None:
    groups = tomllib.loads((DATA / "finish_prompts.toml").read_text())
    rows = zip(*groups.values(), strict=True)
    pairs = (pair for texts in rows for pair in zip(groups, texts, strict=True))
    done = {(each.group, each.prompt) for each in read(path)} if path.exists() else set()
    waiting = islice((pair for pair in pairs if pair not in done), most)
    with closing(Racer(print)) as racer, path.open("ab", buffering=0) as file:

        async def keep(group: str, prompt: Prompt) -> None:
            file.write(msgspec.json.encode(await _reply(racer, lane, group, prompt)) + b"\n")

        async def work() -> None:
            for group, text in waiting:
                await keep(group, Prompt(text, max_tokens=MAX_TOKENS))

        if not repeated:
            await asyncio.gather(*(work() for _ in range(at_once)))
        for text in groups["held_out"][:repeated]:
            # Caching a prompt can tip a close choice of token, so both runs find it cached.
            await _reply(racer, lane, "", Prompt(text, max_tokens=1))
            for _ in range(2):
                await keep("repeated", Prompt(text, max_tokens=MAX_TOKENS, temperature=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lane")
    parser.add_argument("file", type=Path)
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument("--repeated", type=int, default=0, metavar="PROMPTS")
    parser.add_argument("--most", type=int, help="stop after this many; the next run carries on")
    arguments = parser.parse_args()
    asyncio.run(
        _record(
            parse_lane(arguments.lane),
            arguments.file,
            arguments.repeated,
            arguments.at_once,
            arguments.most,
        )
    )
