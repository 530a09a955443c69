from contextlib import closing

import pytest

from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.model.plan import Plan, Slo
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options

SLO = Slo(total_s=9)


@pytest.mark.parametrize(
    ("settings", "requests"),
    [({}, 100), ({"concurrency": 2}, 200), ({"concurrency": 3}, 180), ({"rounds": 60}, 60)],
)
async def test_few_workers_get_enough_rounds_to_bear_a_miss(settings, requests):
    with closing(Racer(print)) as racer:
        expected = await forecast(racer, Plan(["demo/sprinter"], slo=SLO, **settings))
    assert expected.requests == requests


@pytest.mark.parametrize("rounds", [60, 100])
async def test_a_resumed_run_keeps_the_default_that_it_began_with(monkeypatch, rounds):
    plan = Plan(["demo/sprinter"], slo=SLO)
    with closing(Racer(print)) as racer:
        with monkeypatch.context() as earlier_release:
            if rounds == 60:
                earlier_release.setattr(Plan, "with_default_rounds", lambda plan: plan)
            benchmark = await Benchmark.create(racer, plan, Options(private=True))
        for given in (plan, None):
            benchmark.cancel()
            await benchmark.run()
            benchmark = await Benchmark.resume(racer, benchmark.id, Options(), plan=given)
            assert benchmark.plan.round_count == rounds
        benchmark.cancel()
        await benchmark.run()
