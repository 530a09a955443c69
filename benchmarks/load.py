"""How light a load generator tpsgui is, beside a bare socket and the peers.

    python benchmarks/load.py [cost] [errors] [crowd] [rates] [processes] [window] [memory]
        [--runs N] [--peer-runs N] [--against PYTHON]

It takes the same variables as accuracy.py, and `window` needs xvfb-run and haproxy. Each figure is
printed as its range over the runs, and a target is held against our worst run and the peers' best.
Against another version of tpsgui, whose Python --against names, the runs' medians are compared.
Run it while nothing else is running. It exits with 1 if a target is missed.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from timing import ours
from timing.bare import bare_socket
from timing.peers import installed_peers
from timing.reference import Load, Reference, reference
from timing.scoring import Score
from timing.targets import Targets
from timing.tls_proxy import tls_proxy
from timing.usage import usage

from tpsgui.demo.truth import Truth

PARTS = ("cost", "errors", "crowd", "rates", "processes", "window", "memory")
OURS, BARE, OTHER_VERSION = "tpsgui", "bare socket", "other version"
SHORT_TOKENS, LONG_TOKENS = 20, 620
RATES = (25, 50, 100, 200, 300, 400)
TARGET_RATE = 200
STAGE_S = 5
HELD_P99_MS = 50
"""A rate is held on schedule if 99% of its requests are less late than this."""
MANY_STREAMS, SLOW_TOKENS_PER_S = 1024, 10
USABLE_CORE = 0.8
"""A projection fills this share of each core."""
ERROR_CASES = {
    f"{streams} streams{stamps}: TTFT error, median, ms": (streams, variables)
    for streams in (64, 256)
    for stamps, variables in (("", {}), (", no kernel stamps", {"TPSGUI_NO_KERNEL_STAMPS": "1"}))
}

Client = Callable[[str, Load], Score]


class Figures:
    """Each figure's values, by client, over the runs."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, client: str, figure: str, value: float) -> None:
        self._values[figure][client].append(value)
        print(f"  {client:13} {figure:66} {value:9.2f}", file=sys.stderr, flush=True)

    def ours(self, figure: str, client: str = OURS) -> list[float]:
        return self._values[figure][client]

    def peers(self, figure: str) -> list[float]:
        by_client = self._values[figure]
        names = by_client.keys() - {OURS, BARE, OTHER_VERSION}
        return [value for name in names for value in by_client[name]]

    def print(self) -> None:
        for figure, by_client in self._values.items():
            print(figure)
            for client, values in by_client.items():
                print(f"  {client:14}{min(values):9.2f} to {max(values):.2f}, {len(values)} runs")


def lateness_ms(truths: Sequence[Truth], rate: float) -> tuple[float, float]:
    """The median and p99, by the server's stamps. The earliest request is taken to be on time."""
    offsets_s = np.sort([truth.received_s for truth in truths]) - np.arange(len(truths)) / rate
    median_s, p99_s = np.percentile(offsets_s - offsets_s.min(), [50, 99])
    return 1000 * median_s, 1000 * p99_s


def cost(server: Reference, client: Client, add: Callable[..., None]) -> None:
    load, cpu_s = Load(256, 64), []
    for tokens in (SHORT_TOKENS, LONG_TOKENS):  # the difference leaves out the work for a request
        with usage(server.pid) as used:
            score = client(server.model(200, 100, tokens), load)
        # From the first request on, since a peer's start-up varies by more than its tokens cost.
        cpu_s.append(used.cpu_s - used.cpu_before_s(score.span_s()[0]))
    further_tokens = load.requests * (LONG_TOKENS - SHORT_TOKENS)
    add("64 streams: CPU for each further token, µs", 1e6 * (cpu_s[1] - cpu_s[0]) / further_tokens)
    add("64 streams: memory, MB", used.peak_mb)
    add("64 streams: TTFT error with connecting, median, ms", score.with_connecting().ttft_ms())


def errors(server: Reference, python: str, add: Callable[..., None]) -> None:
    for figure, (streams, variables) in ERROR_CASES.items():
        load = Load(3 * streams, streams)
        add(
            figure,
            ours.bench(server, server.model(200, 100, 100), load, python, **variables).ttft_ms(),
        )


def crowd(server: Reference, client: Client, add: Callable[..., None]) -> None:
    score = client(server.model(200, 100, 200), Load(1024, 256))
    add("256 streams: in flight at the server", score.in_flight())
    add("256 streams: TTFT error with connecting, median, ms", score.with_connecting().ttft_ms())
    add("256 streams: TTFT error with connecting, p99, ms", score.with_connecting().ttft_ms(99))


def processes(server: Reference, add: Callable[..., None]) -> None:
    """Also projects what more cores would hold, from the CPU time that these streams took."""
    load, case = Load(2 * MANY_STREAMS, MANY_STREAMS), "1,024 streams"
    with usage(server.pid) as used:
        model = server.model(200, SLOW_TOKENS_PER_S, 200)
        score = ours.bench(server, model, load, TPSGUI_PROCESSES="2")
    measuring = [each for each in used.processes.values() if each.is_measuring]
    start_s, end_s = score.span_s()
    measuring_s = sum(each.cpu_between_s(start_s, end_s) for each in measuring)
    main_s = sum(e.cpu_between_s(start_s, end_s) for e in used.processes.values()) - measuring_s
    add(f"{case}: measuring processes", len(measuring))
    add(f"{case}: requests not served", load.requests - len(score.pairs))
    add(f"{case}: requests sent late", sum(reading.sent_late for reading, _ in score.pairs))
    add(f"{case}: requests with client_lag or light_load", score.lagged())
    add(f"{case}: TTFT error, median, ms", score.ttft_ms())
    add(f"{case}: TTFT error, p99, ms", score.ttft_ms(99))
    add(f"{case}: main process's CPU, % of the measuring processes'", 100 * main_s / measuring_s)
    add(f"{case}: memory of each process, MB", max(each.own_peak_mb for each in measuring))
    stream_s = sum(truth.last_token_s for _, truth in score.pairs)
    for count in (1, 2, 4, 8):
        held = USABLE_CORE * stream_s * min(count / measuring_s, 1 / main_s)
        add(f"Projection, not measured: such streams in {count} processes", held)
    with usage(server.pid) as used:  # as many in each as tpsgui would choose, given the cores
        ours.send(server.base_url, server.model(200, 50, 200), Load(256, 256), TPSGUI_PROCESSES="2")
    server.take_truths()
    own_mb = max(each.own_peak_mb for each in used.processes.values() if each.is_measuring)
    add("256 streams in two processes: memory of each, MB", own_mb)


def rates(server: Reference, client: Client, add: Callable[..., None]) -> None:
    """From the target rate, up while it is held and down until it is."""

    def holds(rate: int) -> bool:
        score = client(server.model(200, 100, 50), Load(STAGE_S * rate, rate=rate))
        truths = [truth for _, truth in score.pairs]
        median_ms, p99_ms = lateness_ms(truths, rate)
        if rate == TARGET_RATE:
            add("200 a second: requests not sent", STAGE_S * rate - len(truths))
            add("200 a second: late, median, ms", median_ms)
            add("200 a second: late, p99, ms", p99_ms)
        return p99_ms < HELD_P99_MS and len(truths) == STAGE_S * rate

    at = RATES.index(TARGET_RATE)
    if holds(TARGET_RATE):
        while at + 1 < len(RATES) and holds(RATES[at + 1]):
            at += 1
        highest = RATES[at]
    else:
        highest = next(filter(holds, reversed(RATES[:at])), 0)
    add("Highest rate held, a second", highest)


def window(server: Reference, add: Callable[..., None]) -> None:
    model, load = server.model(200, 100, 50), Load(STAGE_S * TARGET_RATE, rate=TARGET_RATE)

    def send(case: str, base_url: str, **variables: str) -> None:
        ours.send(base_url, model, load, window=case == "window", **variables)
        truths = server.take_truths()
        add(f"200 a second, {case}: requests not sent", load.requests - len(truths))
        add(f"200 a second, {case}: late, p99, ms", lateness_ms(truths, load.rate)[1])

    send("window", server.base_url)
    with tls_proxy(server.base_url) as (base_url, trusted):
        send("TLS", base_url, SSL_CERT_FILE=trusted)


def memory(server: Reference, requests: int, add: Callable[..., None]) -> None:
    with usage(server.pid) as used:
        ours.send(server.base_url, server.model(1, 5000, 25), Load(requests, 16))
    server.take_truths()
    add(f"{requests:,} requests: memory, MB", used.peak_mb)


def judge(figures: Figures, sizes: Sequence[int]) -> Targets:
    targets = Targets()
    limits = {
        "64 streams: memory, MB": 300,
        "200 a second: requests not sent": 0,
        "1,024 streams: requests not served": 0,
        "1,024 streams: requests sent late": 0,
        "1,024 streams: requests with client_lag or light_load": 20,  # 1%, well short of spoiling
        "1,024 streams: TTFT error, median, ms": 1,
        "1,024 streams: main process's CPU, % of the measuring processes'": 15,
        "1,024 streams: memory of each process, MB": 100,
        "256 streams in two processes: memory of each, MB": 100,
    }
    for case in ("window", "TLS"):
        limits[f"200 a second, {case}: requests not sent"] = 0
        limits[f"200 a second, {case}: late, p99, ms"] = 25
    limits |= {f"{requests:,} requests: memory, MB": 300 for requests in sizes}
    shares_of_best_peer = {
        "64 streams: CPU for each further token, µs": 1 / 2,
        "64 streams: TTFT error with connecting, median, ms": 1 / 10,
        "256 streams: TTFT error with connecting, median, ms": 1 / 10,
    }
    for figure, share in shares_of_best_peer.items():
        if theirs := figures.peers(figure):
            limits[figure] = share * min(theirs)
        elif figures.ours(figure):
            targets.not_run(figure, "no peer is named")
    for figure, limit in limits.items():
        if values := figures.ours(figure):
            targets.at_most(figure, max(values), limit, " ")
    for figure in filter(figures.ours, ERROR_CASES):
        if theirs := figures.ours(figure, OTHER_VERSION):
            targets.at_most(figure, np.median(figures.ours(figure)), np.median(theirs) + 0.1, " ")
        else:
            targets.not_run(figure, "no other version is named")
    if values := figures.ours(figure := "Highest rate held, a second"):
        targets.at_least(
            figure, min(values), max(TARGET_RATE, 3 * max(figures.peers(figure), default=0)), ""
        )
    return targets


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="all of them, unless some are named")
    add("--runs", type=int, default=5, metavar="N")
    add("--peer-runs", type=int, default=5, metavar="N", help="for the peers and the bare socket")
    add("--against", metavar="PYTHON", help="of another version of tpsgui, for errors")
    add("--requests", type=int, nargs="+", default=[10_000, 100_000], help="for memory, run once")
    arguments = parser.parse_args()
    parts, figures = arguments.parts or PARTS, Figures()
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with reference() as server:
        print(f"Simulated replies from {'the demo server' if server.is_demo else 'the referee'}.")
        others = {BARE: bare_socket} | {
            peer.name: peer.measure for peer in installed_peers() if peer.takes_a_rate
        }
        for run in range(arguments.runs):
            clients = {OURS: ours.bench} | (others if run < arguments.peer_runs else {})
            for name, measure in clients.items():
                add_figure = partial(figures.add, name)
                for part in (cost, crowd, rates):
                    if part.__name__ in parts:
                        part(server, partial(measure, server), add_figure)
                if name == OURS and "errors" in parts:
                    errors(server, sys.executable, add_figure)
                    if arguments.against:
                        errors(server, arguments.against, partial(figures.add, OTHER_VERSION))
                if name == OURS and "processes" in parts:
                    processes(server, add_figure)
                if name == OURS and "window" in parts:
                    window(server, add_figure)
                if name == OURS and "memory" in parts and not run:
                    for requests in arguments.requests:
                        memory(server, requests, add_figure)
    figures.print()
    targets = judge(figures, arguments.requests)
    print("", *targets.lines, sep="\n")
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
