import pytest

from tpsgui.store.history import History


@pytest.fixture
def notices():
    return []


@pytest.fixture
def history(notices):
    return History(notices.append)
