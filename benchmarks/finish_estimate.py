"""Scores the finish estimate at the arrival that completes a quarter of each recorded reply.

    python benchmarks/finish_estimate.py [FILE.jsonl] [--group tuning]

finish_replies.py records the file. The one in data/ holds SmolLM2-135M's (q8_0) replies through
Ollama on two cores: to the first 18 prompts of each group, four at once on a busy machine, and
to 4 repeated prompts on a quiet one.

Errors are shares of the time that was really left. The guess from the token limit is that the
reply ends at any moment between now and the limit, at the same recent speed.
"""

import argparse
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import median

from finish_replies import DATA, Recorded, read

from tpsgui.measure.estimate import asked_tokens, finish_estimate, reply_of
from tpsgui.measure.events import End, Finish, Sent, Text
from tpsgui.measure.figures import recent_rate
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Evidence, Lane, Prompt, Reply, Timeline
from tpsgui.run.experience import _MOST_EVIDENCE, _typical


@dataclass(frozen=True)
class Score:
    error: float
    held: bool
    width: float
    """As a share of the width of the guess from the token limit."""


def tally_of(recorded: Recorded, share: float) -> Tally:
    tally = Tally(Timeline(Lane("", ""), "", Prompt(""), vocabulary=True))
    tally.add(Sent(0.0, "", 0.0))
    enough = share * sum(recorded.tokens)
    for at_ms, tokens in zip(accumulate(recorded.gaps_ms), recorded.tokens, strict=True):
        tally.add(Text(at_ms / 1000, "answer", characters=4 * tokens, standard_tokens=tokens))
        if share < 1 and tally.text.total() >= enough:
            return tally
    tally.add(Finish(at_ms / 1000, "", "complete" if recorded.complete else "token_limit"))
    tally.add(End(at_ms / 1000, "ok"))
    return tally


def replies_of(earlier: list[Recorded]) -> tuple[Reply, ...]:
    replies = (reply_of(tally_of(recorded, 1)) for recorded in earlier)
    return tuple(filter(None, replies))[-_MOST_EVIDENCE:]


def score(recorded: Recorded, same: list[Recorded], others: list[Recorded]) -> Score | None:
    """None if no estimate is shown yet."""
    usual = _typical(replies_of(others))
    limit = recorded.max_tokens
    evidence = Evidence(replies_of(same), (), usual, asked_tokens(recorded.prompt), limit)
    tally = tally_of(recorded, 0.25)
    now_s = tally.text.times_s[-1]
    estimate = finish_estimate(tally, now_s, evidence)
    rate = recent_rate(tally, now_s, "standard_tokens", 4.0)
    if estimate is None or not rate:
        return None
    left_s = sum(recorded.gaps_ms) / 1000 - now_s
    return Score(
        abs(estimate.remaining_s / left_s - 1),
        estimate.soonest_s <= left_s <= estimate.latest_s,
        (estimate.latest_s - estimate.soonest_s) / ((limit - tally.text.total()) / rate),
    )


def report(title: str, scores: list[Score | None]) -> None:
    """A reply without an estimate counts as one that the range missed."""
    if shown := [each for each in scores if each]:
        held = sum(each.held for each in shown)
        print(
            f"{title:32} median error {median(each.error for each in shown):6.1%}  "
            f"range held {held}/{len(scores)} ({held / len(scores):.0%})  "
            f"median width {median(each.width for each in shown):.0%} of the limit's"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "smol_replies.jsonl")
    parser.add_argument("--group", choices=["held_out", "tuning"], default="held_out")
    arguments = parser.parse_args()
    recorded = read(arguments.file)
    repeated = [each for each in recorded if each.group == "repeated"]
    pairs = zip(repeated[::2], repeated[1::2], strict=False)
    report("length known", [score(second, [first], []) for first, second in pairs])
    varied = [each for each in recorded if each.group == arguments.group]
    report("unknown, no history", [score(each, [], []) for each in varied])
    report(
        "unknown, other prompts' history",
        [score(each, [], varied[n + 1 :] + varied[:n]) for n, each in enumerate(varied)],
    )


if __name__ == "__main__":
    main()
