"""Jobs for the measuring process, and a listener that keeps their reports."""

import asyncio

from tpsgui.engine.messages import Job, Start
from tpsgui.engine.runner import JobRunner
from tpsgui.measure.events import End, Notice, Text


def job_for(server, timeout_s=30, body=b"{}", **options):
    url = f"{server.url}/chat/completions"
    return Job(url, {}, body, "openai-chat", "model", [], timeout_s, **options)


async def in_this_process(*jobs):
    """Runs them to their ends without a measuring process, so that a test can patch the engine."""
    heard = [Heard() for _ in jobs]
    JobRunner(lambda report: heard[report.job_id](report)).handle(Start(dict(enumerate(jobs))))
    for each in heard:
        await each.end()
    return heard


class Heard:
    def __init__(self):
        self.reports = []
        self.events = []
        self._ended = asyncio.Event()

    def __call__(self, report):
        self.reports.append(report)
        self.events += report.events
        if isinstance(self.events[-1], End):
            self._ended.set()

    async def end(self):
        await asyncio.wait_for(self._ended.wait(), 60)
        return self.events[-1]

    @property
    def kinds(self):
        return [type(event).__name__.lower() for event in self.events]

    @property
    def notices(self):
        return [event.code for event in self.events if isinstance(event, Notice)]

    @property
    def text(self):
        return "".join(event.text for event in self.events if isinstance(event, Text))
