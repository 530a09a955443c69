"""Remakes sample-log.jsonl.gz: twelve simulated minutes of an invented shop's billing assistant."""

import gzip
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tpsgui.demo.pace import script
from tpsgui.demo.reply import tokens_of

START = datetime(2026, 12, 1, 14, tzinfo=UTC)
LENGTH_S, CONVERSATIONS = 720, 900
GOODS = [
    "kettle",
    "lamp",
    "rug",
    "desk",
    "chair",
    "clock",
    "mirror",
    "blanket",
    "teapot",
    "shelf",
    "cushion",
    "vase",
]
OPENINGS = (
    "I ordered a {good} last week, and the bill is not what I expected.",
    "My statement shows two charges for one {good}.",
    "I sent back a {good}, and would like to check the refund.",
    "Before I pay for the {good}, I would like to know the total.",
)
DETAILS = (
    "The parcel came on Tuesday, a day late, and the box was dented at one corner.",
    "I paid by card, and used a voucher from my last order for part of it.",
    "The invoice lists delivery on a line of its own, which the website did not.",
    "I have already written twice about this, and had only an automatic reply.",
)
SYSTEM = "This log is simulated. You answer customers' questions about their bills.\n" + "".join(
    f"A {good} can be sent back within {14 + 7 * (n % 3)} days if it is unused. Its delivery costs "
    f"{5 * (1 + n % 4)} dollars, which is refunded only if it came damaged. Name the {good} in "
    "your answer if the customer did, be brief, and end with the amount.\n"
    for n, good in enumerate(GOODS)
)


def conversation(chance: random.Random, number: int) -> Iterator[dict[str, object]]:
    at_s = chance.triangular(-200, LENGTH_S + 100, 400)
    messages = [{"role": "system", "content": SYSTEM}]
    opening = chance.choice(OPENINGS).format(good=chance.choice(GOODS))
    for _ in range(min(7, 1 + int(chance.expovariate(0.45)))):
        first, second = 10 * chance.randint(3, 9), chance.randint(1, 9)
        details = chance.sample(DETAILS, chance.randint(0, 3))
        question = " ".join([opening, *details, f"What is {first} + {second}?"])
        messages = [*messages, {"role": "user", "content": question}]
        reply = {"role": "assistant", "content": f"{script().sum_opening}{first + second}."}
        usage = {
            "prompt_tokens": sum(len(tokens_of(each["content"])) for each in messages),
            "completion_tokens": len(tokens_of(reply["content"])),
        }
        if 0 <= at_s < LENGTH_S:
            at = (START + timedelta(seconds=at_s)).isoformat(timespec="milliseconds")
            known = {"timestamp": at, "session_id": f"s{number}", "usage": usage}
            yield known | {"messages": messages, "response": reply}
        messages, at_s = [*messages, reply], at_s + chance.uniform(8, 30)
        opening = "Thank you. There is one more amount."


if __name__ == "__main__":
    chance = random.Random(1)
    rows = [row for number in range(CONVERSATIONS) for row in conversation(chance, number)]
    rows.sort(key=lambda row: str(row["timestamp"]))
    text = "".join(json.dumps(row) + "\n" for row in rows)
    path = Path(__file__).with_name("sample-log.jsonl.gz")
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
