"""Kinds of load. Other code asks a plan's `Load`, and never tests which kind it is."""

from tpsgui.model.loads.base import Load
from tpsgui.model.loads.rates import Rates
from tpsgui.model.loads.search import Search, TraceSearch
from tpsgui.model.loads.trace import Trace
from tpsgui.model.loads.workers import Workers
from tpsgui.model.plan import Plan

_KINDS: tuple[type[Load], ...] = (Search, TraceSearch, Trace, Rates, Workers)
"""The first that fits a plan is its load."""


def load_of(plan: Plan) -> Load:
    return next(kind for kind in _KINDS if kind.fits(plan))(plan)
