"""One request for each lane: a race, or a round of a benchmark. It can be replayed and shared."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import zip_longest

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import Sent
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.model.plan import PlanLane
from tpsgui.model.results import Results, sample_of
from tpsgui.model.run import Outcome, Request, Run, RunLane, race_plan
from tpsgui.model.votes import Vote
from tpsgui.prompts.prompt import Prompt
from tpsgui.text.phrases import printable


class Round(msgspec.Struct, frozen=True):
    run: Run
    """Always of the kind "race", and with just these lanes."""
    lanes: list[Timeline]
    votes: Sequence[Vote] = ()

    @classmethod
    def of(cls, run: Run, outcomes: Sequence[Outcome]) -> "Round":
        """A benchmark's round becomes a race of its own, so that it can be saved as one."""
        request, timeline = outcomes[0].request, outcomes[0].timeline
        lanes = [each.ended_timeline for each in sorted(outcomes, key=lambda o: o.request.lane)]
        if run.kind != "race":
            sent = next((event for event in timeline.events[:1] if isinstance(event, Sent)), None)
            started = datetime.fromisoformat(sent.started_at if sent else run.created_at)
            title = f"{run.title}, round {request.block + 1}"
            run = Run(
                str(uuid.uuid5(uuid.UUID(run.id), request.place)),
                race_plan([], title=title, concurrency=request.stage.concurrency or 1),
                [],
                started.astimezone(datetime.fromisoformat(run.created_at).tzinfo).isoformat(),
                *(run.time_zone, run.location, run.app_version, run.private),
                kind="race",
            )
        return cls.of_lanes(run, lanes)

    @classmethod
    def of_lanes(cls, run: Run, lanes: list[Timeline]) -> "Round":
        """These lanes take the place of the race's own."""
        plan = replace(run.plan, lanes=race_plan([each.lane for each in lanes]).lanes)
        return cls(replace(run, plan=plan, lanes=list(map(RunLane.of, lanes))), lanes)

    @property
    def id(self) -> str:
        return self.run.id

    @property
    def simulated(self) -> bool:
        return any(lane.simulated for lane in self.lanes)

    @property
    def name(self) -> str:
        return printable(self.run.plan.title) or race_name(self.lanes[0].first_step.prompt)

    @classmethod
    def alone(cls, lane: Timeline) -> "Round":
        """A lane apart from its race, of which nothing else is known."""
        epoch = datetime.fromtimestamp(0, UTC).isoformat()
        return cls.of_lanes(
            Run("", race_plan([]), [], epoch, "", "", "", False, kind="race"), [lane]
        )

    def results(self, answer_tokens: int | None = None, tallies: Sequence[Tally] = ()) -> Results:
        """To compare, with each lane's settings in the plan. Times are for that long an answer.

        Passing the lanes' tallies saves reading every event again.
        """
        plan = replace(
            self.run.plan,
            lanes=[PlanLane.of(each.lane) for each in self.lanes],
            workload=replace(self.run.plan.workload, output_tokens=answer_tokens),
        )
        outcomes = [Outcome(Request(number, 0), lane) for number, lane in enumerate(self.lanes)]
        samples = [sample_of(*pair) for pair in zip_longest(outcomes, tallies)]
        return Results.of(replace(self.run, plan=plan), "complete", samples)


def race_name(prompt: Prompt) -> str:
    """The name of a race that has no title: the latest that the user wrote."""
    texts = [each.text for each in prompt.messages if each.role == "user" and each.text.strip()]
    words = " ".join(texts[-1][:400].split())[:200] if texts else ""
    return printable(words) or ("Untitled race" if prompt.has_content else "Private race")
