import gc

import pytest
from PySide6.QtCore import QEvent


@pytest.fixture(autouse=True)
def _qt(qtbot, qapp):
    """Starts Qt, and fails the test if any slot or paint event raises."""
    qapp.setQuitOnLastWindowClosed(False)
    gc.disable()  # as the app does: see tpsgui/ui/garbage.py
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
