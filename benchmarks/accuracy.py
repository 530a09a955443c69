"""Timing error against a server that knows when it really sent each token.

    python benchmarks/accuracy.py [load] [window] [network] [schedules] [--streams N ...]

TPSGUI_REFEREE names an independent reference server's script; without it the demo server is used.
TPSGUI_AIPERF, TPSGUI_GUIDELLM and TPSGUI_LLAMA_BENCHY name virtualenvs of peers to run beside
tpsgui, and TPSGUI_PEER_TOKENIZER a folder with the GPT-2 tokenizer for them.
Run it while nothing else is running. It exits with 1 if a target is missed.
"""

import argparse
import shutil
import ssl
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

import trustme
from timing import ours
from timing.bare import bare_socket
from timing.peers import Peer, installed_peers
from timing.reference import Load, Reference, reference
from timing.relay import relay
from timing.scoring import Score
from timing.targets import Targets

PARTS = ("load", "window", "network", "schedules")
FEW_STREAMS = 8
ROUND_TRIP_S = 0.05
SCHEDULES = {  # what the server does differently, and its pace
    "40 tokens a chunk": {"tps": 200, "chunk": 40},
    "300 hidden tokens": {"tps": 100, "hide": 300},
    "all at the end": {"tps": 100, "burst": 1},
}


def heading(title: str) -> None:
    columns = "requests  TTFT error, ms: median     p99  tokens/s error  true tokens/s  in flight"
    print(f"\n{title:30}{columns}")


def row(name: str, score: Score, sustained: bool = False) -> None:
    print(
        f"  {name:28}{len(score.pairs):8}{score.ttft_ms():24.3f}{score.ttft_ms(99):8.2f}"
        f"{score.rate_percent():15.3f}%{score.true_rate():15.1f}"
        + (f"{score.in_flight():11.1f}" if sustained else "")
        + (f"  client_lag on {score.lagged()}" if score.lagged() else ""),
        flush=True,
    )


def load(server: Reference, peers: list[Peer], streams: int, targets: Targets) -> None:
    few, case = streams <= FEW_STREAMS, f"{streams} stream{'s' * (streams > 1)}"
    model, rounds = server.model(200, 100, 50 if few else 200), 6 if few else 4
    heading(case)
    workers = Load(streams * rounds, streams)
    score = ours.bench(server, model, workers)
    row("tpsgui", score, True)
    row("tpsgui, connect_s + ttft_s", score.with_connecting(), True)
    row("bare socket", bare_socket(server, model, workers), True)
    medians_ms = []
    for peer in peers:
        theirs = peer.measure(server, model, workers)
        row(peer.name, theirs, True)
        medians_ms.append(theirs.ttft_ms())
    targets.errors(case, score, *((0.5, None) if few else (1, 10)))
    what = f"{case}: TTFT error beside {'half' if few else 'a tenth of'} the best peer's"
    if medians_ms:
        targets.at_most(what, score.ttft_ms(), min(medians_ms) / (2 if few else 10), " ms")
    else:
        targets.not_run(what, "no peer is named")


def staggered(server: Reference, tps: int, tokens: int) -> list[str]:
    """So that most first tokens arrive while other lanes stream."""
    return [server.model(200 + 37 * lane, tps, tokens) for lane in range(8)]


def window(server: Reference, races: int, targets: Targets) -> None:
    case = "window, 8 lanes at 330 tokens/s"
    if not shutil.which("xvfb-run"):
        targets.not_run(case, "xvfb-run is not installed")
        return
    scores = [ours.race(server, staggered(server, 330, 600), window=True) for _ in range(races)]
    score = Score([pair for each in scores for pair in each.pairs])
    arrivals_s = [[truth.received_s for _, truth in each.pairs] for each in scores]
    spreads_ms = [1000 * (max(each) - min(each)) for each in arrivals_s]
    heading("Window painting")
    row("tpsgui", score)
    print(f"  First to last request: median {statistics.median(spreads_ms):.2f} ms")
    targets.errors(case, score, 1, 5)
    targets.at_most(f"window: first to last request, worst of {races}", max(spreads_ms), 2, " ms")


def network(server: Reference, targets: Targets) -> None:
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    cases = {
        "TLS": (0.0, tls),
        "50 ms delay": (ROUND_TRIP_S, None),
        "TLS and 50 ms delay": (ROUND_TRIP_S, tls),
    }
    heading("Less the relay's real delays")
    for case, (round_trip_s, context) in cases.items():
        pairs = []
        with (
            authority.cert_pem.tempfile() as trusted,
            relay(server.base_url, round_trip_s, context) as link,
        ):
            for _ in range(2):
                models = staggered(server, 100, 100)
                raw = ours.race(server, models, link.base_url, SSL_CERT_FILE=trusted)
                pairs += [(link.without_delays(*pair), pair[1]) for pair in raw.pairs]
        row(case, Score(pairs))
        targets.errors(case, Score(pairs), 0.5, None)
        if round_trip_s and context:  # a relay cannot delay TCP's handshake, only that of TLS
            least_ms = 1000 * min(reading.connect_s for reading, _ in pairs)
            targets.at_least(f"{case}: least connect_s", least_ms, 1000 * round_trip_s, " ms")


def schedules(server: Reference, peers: list[Peer], targets: Targets) -> None:
    models = [server.model(ttft=200, tokens=200, **pace) for pace in SCHEDULES.values()]
    pairs = ours.race(server, models).pairs
    rates = {
        "true": [truth.tokens_per_s for _, truth in pairs],
        "tpsgui": [reading.tokens_per_s for reading, _ in pairs],
    }

    def rate_by(peer: Peer, model: str) -> float | None:
        with reference() as own:
            return peer.measure(own, model, Load(1, 1)).pairs[0][0].tokens_per_s

    # These runs are mostly start-up and waiting, and their errors are not those of timing.
    with ThreadPoolExecutor(len(models)) as pool:
        for peer in peers:
            rates[peer.name] = list(pool.map(rate_by, [peer] * len(models), models))
    print(f"\n{'tokens/s':16}" + "".join(f"{name:>20}" for name in SCHEDULES))
    for name, found in rates.items():
        print(f"  {name:14}" + "".join(f"{f'{r:,.1f}' if r else 'none':>20}" for r in found))
    for (name, pace), pair in zip(SCHEDULES.items(), pairs, strict=True):
        if "burst" in pace:
            targets.at_most(f"{name}: rates made up", pair[0].tokens_per_s is not None, 0, "")
        elif "chunk" in pace and server.is_demo:
            targets.not_run(f"{name}: tokens/s error", "the demo's tokens are not standard ones")
        else:
            targets.at_most(f"{name}: tokens/s error", Score([pair]).rate_percent(), 0.2, "%")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="all of them, unless some are named")
    add("--streams", type=int, nargs="+", default=[1, 8], metavar="N", help="for load")
    add("--races", type=int, default=8, metavar="N", help="for window")
    arguments = parser.parse_args()
    parts, peers, targets = arguments.parts or PARTS, installed_peers(), Targets()
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if min(arguments.races, *arguments.streams) < 1:
        parser.error("--streams and --races must be at least 1")
    with reference() as server:
        print(f"Simulated replies from {'the demo server' if server.is_demo else 'the referee'}.")
        if "load" in parts:
            for streams in arguments.streams:
                load(server, peers, streams, targets)
        if "window" in parts:
            window(server, arguments.races, targets)
        if "network" in parts:
            network(server, targets)
        if "schedules" in parts:
            schedules(server, peers, targets)
    print("", *targets.lines, sep="\n")
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
