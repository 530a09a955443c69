"""Time and peak memory to report 10,000 made-up requests. Run: python -m benchmarks.report_size

Each format gets a fresh process, and its time includes importing the writer. Linux and macOS.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.results import noisy_results, with_texts
from tpsgui.model.plan import Slo
from tpsgui.reports.exporting import export_report
from tpsgui.reports.formats import REPORT_FORMATS

MOST_S, MOST_MB = 10, 1000


def measure(suffix):
    results = noisy_results(4, rounds=100, concurrency=[1, 8, 16], slo=Slo(first_answer_s=1))
    run = with_texts(results, prompt="A harbour at dawn. " * 110)
    with tempfile.TemporaryDirectory() as folder:
        path, start_s = Path(folder, f"report{suffix}"), time.perf_counter()
        export_report([run], path)
        took_s, file_mb = time.perf_counter() - start_s, path.stat().st_size / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{suffix:5} {len(results.samples):,} requests: {took_s:.1f} s, "
        f"peak {peak_mb:.0f} MB, file {file_mb:.1f} MB"
    )
    return int(took_s > MOST_S or peak_mb > MOST_MB)


if __name__ == "__main__":
    command = [sys.executable, "-m", "benchmarks.report_size"]
    if sys.argv[1:]:
        sys.exit(measure(sys.argv[1]))
    sys.exit(max(subprocess.call([*command, suffix]) for suffix in REPORT_FORMATS))
