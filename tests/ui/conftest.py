import pytest


@pytest.fixture(autouse=True)
def _qt(qtbot, qapp):
    """Starts Qt, and fails the test if any slot or paint event raises."""
    qapp.setQuitOnLastWindowClosed(False)
