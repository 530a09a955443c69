"""From a benchmark's samples to statistics, verdicts and a recommendation."""

from functools import cached_property

from tpsgui.bench.analysis.accuracy import Disagreement, disagreements
from tpsgui.bench.analysis.caveats import caveats
from tpsgui.bench.analysis.decision import Decision, decide
from tpsgui.bench.analysis.findings import Findings
from tpsgui.model.results import Results


class Analysis(Findings):
    """The findings, and what they mean. Each part is worked out when first asked for."""

    @cached_property
    def recommendation(self) -> Decision:
        return decide({self.results.location: self})

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        return disagreements(self.results)

    @cached_property
    def caveats(self) -> list[str]:
        return list(caveats(self))


def analyse(results: Results) -> Analysis:
    return Analysis(results)
