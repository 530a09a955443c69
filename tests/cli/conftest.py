import json

import pytest

from tpsgui.cli.main import main


@pytest.fixture
def json_of(capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        assert main([*arguments, "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return run
