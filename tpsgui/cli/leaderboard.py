"""`tpsgui leaderboard`."""

import argparse

import msgspec

from tpsgui.cli.output import console, print_json, say, table
from tpsgui.store.history import History
from tpsgui.text import formatting
from tpsgui.text.phrases import marked, printable


def run(arguments: argparse.Namespace) -> int:
    lanes = History(say).leaderboard(arguments.simulated)
    if arguments.json:
        print_json(msgspec.to_builtins(lanes))
        return 0
    if not lanes:
        say(f"No {'simulated' if arguments.simulated else 'real'} lane has a saved result yet.")
        return 0
    listing = table(
        *("Lane", ">First token", ">Std tokens/s", ">Provider's", ">Cost", ">Per million"),
        *(">n", ">Failed", ">Cut short", "First", "Last"),
    )
    for lane in lanes:
        listing.add_row(
            marked(printable(lane.title), lane.simulated),
            formatting.duration(lane.ttft_s),
            formatting.rate(lane.standard_tokens_per_s, lane.standard_is_estimate),
            formatting.rate(lane.tokens_per_s, lane.rate_is_estimate),
            formatting.usd(lane.cost_usd, lane.cost_is_estimate),
            formatting.usd(lane.usd_per_million, lane.cost_is_estimate),
            str(lane.n),
            str(lane.failures),
            f"⚠ {lane.fell_short}" if lane.fell_short else "0",
            f"{lane.first_at:%Y-%m-%d}",
            f"{lane.last_at:%Y-%m-%d}",
        )
    console().print(listing)
    say(
        "Figures are medians of the n replies that succeeded. “Provider's” is the speed in the "
        "provider's own tokens. The cost per million output tokens includes the prompt's cost. "
        "“Cut short” counts replies whose prompt or answer the server cut, so they look faster."
    )
    return 0
