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


async def test_a_resumed_run_keeps_the_default_that_it_began_with(monkeypatch):
    plan = Plan(["demo/sprinter"])
    with closing(Racer(print)) as racer:
        benchmark = await Benchmark.create(racer, plan, Options(private=True))
        monkeypatch.setattr("tpsgui.model.plan.DEFAULT_ROUNDS", 7)
        for given in (plan, None):
            benchmark.cancel()
            await benchmark.run()
            benchmark = await Benchmark.resume(racer, benchmark.id, Options(), plan=given)
            assert benchmark.plan.round_count == 20
        benchmark.cancel()
        await benchmark.run()
