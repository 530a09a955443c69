"""Simulated error rates of the test of right answers: python -m benchmarks.right_answers"""

import numpy as np

from tpsgui.analysis.accuracy import shown_worse

CASES = 100


def set_aside(shares, runs, repeats=1, alike=0.0, seed=1):
    """The share of runs that set any vendor aside, and the share that set the last one aside.

    A vendor mostly repeats its own answer to a case. `alike` is the share of cases that are as
    hard for one vendor as for another; on the rest, their mistakes are unrelated.
    """
    rng, found = np.random.default_rng(seed), []
    for _ in range(runs):
        common, is_common = rng.random(CASES), rng.random(CASES) < alike
        lanes = {}
        for lane, share in enumerate(shares):
            usual = np.where(is_common, common, rng.random(CASES))
            varies = rng.random((repeats, CASES)) < 0.2 * (repeats > 1)
            draws = np.where(varies, rng.random((repeats, CASES)), usual)
            lanes[lane] = dict(enumerate((draws < share).mean(axis=0).tolist()))
        found.append(shown_worse(lanes))
    return sum(map(bool, found)) / runs, sum(len(shares) - 1 in each for each in found) / runs


def main(runs=1000):
    print("right, vendors, repeats, alike: equal ones set aside, one 20 points worse caught")
    for share, repeats, alike in ((0.95, 1, 0), (0.9, 1, 0), (0.8, 1, 0), (0.8, 3, 0.5)):
        for count in (2, 5):
            false = set_aside([share] * count, runs, repeats, alike)[0]
            caught = set_aside([share] * (count - 1) + [share - 0.2], runs, repeats, alike)[1]
            print(f"{share:.0%} {count} {repeats} {alike}: {false:.1%} {caught:.1%}", flush=True)


if __name__ == "__main__":
    main()
