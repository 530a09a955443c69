"""Whether a spending cap holds, over seeded runs against local vendors that bill what they send.

Each run has its own load, cap and vendors. Half are killed once or twice, and resumed.
Run it from the project's folder: python -m benchmarks.cap
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.support.billing import Vendor, priced
from tests.support.server import Server
from tpsgui.model.plan import Plan, Workload
from tpsgui.model.plan_file import write_plan

ENDLESS = 10**6


def vendor_of(chance: random.Random) -> Vendor:
    lengths = random.Random(chance.random())
    length = chance.choice(
        [
            lambda n: ENDLESS if n else 5,
            lambda n: ENDLESS if lengths.random() < 0.2 else 50,
            lambda n: round(lengths.lognormvariate(5.5, 1.2)),
            lambda n: 20 * n,
        ]
    )
    obeys = chance.random() < 0.6
    hidden = chance.choice([0, 0, 600]) if obeys else 0
    return Vendor(length, obeys, hidden, gap_s=0.01, counts=chance.random() < 0.8)


def trial(seed: int, folder: Path) -> tuple[float, int]:
    """The share of its cap that the run was billed, and how often it was killed."""
    chance = random.Random(seed)
    vendors = [vendor_of(chance) for _ in range(chance.choice([1, 2]))]
    cap_usd = chance.choice([0.2, 0.5, 1.0])
    load = chance.choice([{"rate": 10}, {"rate": 30}, {"concurrency": 4}, {"concurrency": 12}])
    if "concurrency" in load:
        load["rounds"] = 200
    workload = Workload(max_tokens=chance.choice([None, None, 800]))
    environment = os.environ | {"TPSGUI_HOME": str(folder / str(seed))}
    with ExitStack() as stack:
        lanes = [priced(stack.enter_context(Server(vendor))) for vendor in vendors]
        plan = Plan(lanes, warmup=chance.choice([0, 1]), workload=workload, **load)
        write_plan(plan, folder / "plan.toml")
        words, kills = [folder / "plan.toml", "--cap", str(cap_usd)], 0
        for share in [*sorted(chance.uniform(0.02, 0.4) for _ in range(seed % 4 - 1)), None]:
            command = [sys.executable, "-m", "tpsgui", "bench", *words]
            pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
            with subprocess.Popen(command, env=environment, text=True, **pipes) as child:
                words = ["--resume", re.match(r"Benchmark (\S+)", child.stderr.readline())[1]]
                while share and child.poll() is None:
                    time.sleep(0.01)
                    if sum(each.billed_usd for each in vendors) > share * cap_usd:
                        child.kill()
                        kills += 1
                        break
                child.communicate()
        time.sleep(0.1)  # for the vendors to notice
    return sum(each.billed_usd for each in vendors) / cap_usd, kills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    shares, kills = [], Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
            share, killed = trial(seed, Path(folder))
            print(f"seed {seed}: billed {share:.1%} of the cap, killed {killed} times", flush=True)
            shares.append(share)
            kills[bool(killed)] += 1
    print(
        f"{sum(share > 1 for share in shares)} of {len(shares)} runs passed their cap, and "
        f"{kills[True]} were killed and resumed. The most billed was {max(shares):.1%} of a cap, "
        f"and the median {sorted(shares)[len(shares) // 2]:.1%}."
    )


if __name__ == "__main__":
    main()
