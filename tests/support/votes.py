"""A small log with its own replies, vendors that answer it, and judges of known habits."""

import json
import re

from tests.support import chat
from tpsgui.demo.judge import judged_parts
from tpsgui.model.plan import Plan, PlanLane, Workload

CASES = 42
JUNK = "Penguins live in cold places."


def write_log(path):
    rows = (
        {
            "messages": [{"role": "user", "content": f"Where is parcel {n}?"}],
            "response": {"role": "assistant", "content": f"Parcel {n} is on its way to you now."},
        }
        for n in range(100, 100 + CASES)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _parcel(text):
    return re.findall(r"[Pp]arcel (\d+)", text)[-1:]


def vendor(request):
    """The model "junk" answers every third question with nonsense."""
    (number,) = _parcel(request.json["messages"][-1]["content"])
    is_junk = request.json["model"] == "junk" and int(number) % 3 == 0
    return chat.reply(JUNK if is_junk else f"Parcel {number} left our depot this morning.")


def judge(request):
    parts = judged_parts(request.json["messages"][-1]["content"])
    answers = parts["FIRST ANSWER"], parts["SECOND ANSWER"]
    first, second = {
        "sound": [_parcel(each) == _parcel(parts["CONVERSATION"]) for each in answers],
        "first": (1, 0),
        "long": map(len, answers),
    }[request.json["model"]]
    better = "tie" if first == second else "first" if first > second else "second"
    return chat.reply(json.dumps({"why": "It names the parcel.", "better": better}))


def priced(lane, label, usd):
    return PlanLane(lane, label, input_usd_per_million=usd, output_usd_per_million=usd)


def purchase(server, folder, **more):
    """The cheapest vendor gives junk, so the right choice is "fair"."""
    lanes = [priced(server.lane(name), name, usd) for name, usd in (("junk", 1), ("fair", 2))]
    workload = Workload(prompts=str(write_log(folder / "log.jsonl")))
    load = {"rounds": CASES // 6, "concurrency": 6, "warmup": 0}
    return Plan(lanes, prefer="cost", workload=workload, **load | more)
