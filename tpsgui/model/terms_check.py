"""Holds terms that were typed after a run to the rules of a plan file."""

from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import checked
from tpsgui.model.terms import Terms


def checked_terms(terms: Terms, plan: Plan) -> Terms:
    """Only the terms are checked: a saved plan may have lost its text, or predate a rule."""
    wanted = terms.applied_to(plan)
    checked(Plan(wanted.lanes, slo=wanted.slo, monthly_requests=wanted.monthly_requests))
    return terms
