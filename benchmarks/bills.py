"""How near the yearly bills come to the truth, on simulated days of traffic at simulated vendors.

TPSGUI_MARKET names the script that makes each day, serves its vendors and knows their true bills.
Each run is the real `tpsgui bench`, with 120 requests for each vendor out of the day's 3,000.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

LOADS: dict[str, dict[str, Any]] = {
    "first": {"rate": 3, "duration_s": 40},
    "rerun": {"rate": 3, "duration_s": 40},
    "rates": {"rate": [3, 6], "duration_s": 20},
    "workers": {"concurrency": 8, "rounds": 15},
    "bare": {"rate": 3, "duration_s": 40},
}
"""All but the first find the caches as the runs before them left them. In "bare", the log has
neither conversation ids nor token counts."""


class Bill(NamedTuple):
    load: str
    vendor: str
    error: float
    """As a share of the true bill."""
    range_holds: bool


def strip_log(path: Path) -> None:
    rows = map(json.loads, path.read_text().splitlines())
    kept = ({k: v for k, v in row.items() if k not in ("session_id", "usage")} for row in rows)
    path.write_text("\n".join(map(json.dumps, kept)))


def vendors_after_run(folder: Path, plan: dict[str, Any]) -> list[dict[str, Any]]:
    (folder / "run.toml").write_text(tomli_w.dumps(plan))
    command = [sys.executable, "-m", "tpsgui", "bench", str(folder / "run.toml"), "--json"]
    environment = os.environ | {"TPSGUI_HOME": str(folder / "home")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return list(json.loads(done.stdout)["recommendation"]["vendors"])


def bills_of_day(market: str, loads: list[str], seed: int) -> list[Bill]:
    bills, true_usd = [], {}
    with tempfile.TemporaryDirectory() as name:
        command = [sys.executable, market, name, "--seed", str(seed)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                while truth := re.match(r"(\S+) +\$([\d,]+)", server.stdout.readline()):
                    true_usd[truth[1]] = float(truth[2].replace(",", ""))
                plan = tomllib.loads(Path(name, "plan.toml").read_text())
                del plan["rate"], plan["duration_s"]
                plan["lanes"] = [lane for lane in plan["lanes"] if "usd_per_hour" not in lane]
                for load in loads:
                    if load == "bare":
                        strip_log(Path(name, "day.jsonl"))
                    for vendor in vendors_after_run(Path(name), plan | LOADS[load]):
                        usd, (low, high) = true_usd[vendor["lane"]], vendor["yearly_usd_range"]
                        error = vendor["yearly_usd"] / usd - 1
                        bills.append(Bill(load, vendor["lane"], error, low <= usd <= high))
            finally:
                server.kill()
    for load in loads:
        errors = sorted(f"{each.vendor} {each.error:+.1%}" for each in bills if each.load == load)
        print(f"seed {seed}, {load}: {', '.join(errors)}", flush=True)
    return bills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=2, help="how many days run together")
    arguments = parser.parse_args()
    if not (market := os.environ.get("TPSGUI_MARKET")):
        sys.exit("TPSGUI_MARKET does not name the market's script.")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    with ThreadPoolExecutor(arguments.at_once) as pool:
        days = list(pool.map(partial(bills_of_day, market, arguments.loads), seeds))
    for load in arguments.loads:
        bills = [bill for day in days for bill in day if bill.load == load]
        worst = max(bills, key=lambda bill: abs(bill.error))
        print(
            f"{load}: {sum(abs(bill.error) <= 0.1 for bill in bills)} of {len(bills)} bills are "
            f"within 10% (target: 19 in 20), and {sum(bill.range_holds for bill in bills)} ranges "
            f"hold the truth (target: 9 in 10). The worst is {worst.vendor}, {worst.error:+.1%}."
        )


if __name__ == "__main__":
    main()
