"""The lines that say whether each target was met."""

from timing.scoring import Score


class Targets:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.missed = 0

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        self._add(
            value <= limit, what, f"{value:.{3 if unit else 0}f}{unit}, at most {limit:.3g}{unit}"
        )

    def at_least(self, what: str, value: float, limit: float, unit: str) -> None:
        self._add(value >= limit, what, f"{value:.1f}{unit}, at least {limit:.3g}{unit}")

    def not_run(self, what: str, reason: str) -> None:
        self.lines.append(f"not run  {what:72} {reason}")

    def errors(self, case: str, score: Score, median_ms: float, p99_ms: float | None) -> None:
        self.at_most(f"{case}: TTFT error, median", score.ttft_ms(), median_ms, " ms")
        if p99_ms:
            self.at_most(f"{case}: TTFT error, p99", score.ttft_ms(99), p99_ms, " ms")
        self.at_most(f"{case}: tokens/s error, median", score.rate_percent(), 0.2, "%")

    def _add(self, met: bool, what: str, figures: str) -> None:
        self.missed += not met
        self.lines.append(f"{'met' if met else 'MISSED':8} {what:72} {figures}")
