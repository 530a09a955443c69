import pytest


@pytest.fixture(autouse=True)
def _qt(qtbot):
    """Starts Qt, and fails the test if any slot or paint event raises."""
