from contextlib import closing

import pytest
import pytest_asyncio

from tests.support.jobs import Heard, job_for
from tpsgui.run.racer import Racer


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def racer(authority):
    """One measuring process for a module, which trusts the tests' certificate authority."""
    with pytest.MonkeyPatch.context() as patch, authority.cert_pem.tempfile() as path:
        patch.setenv("SSL_CERT_FILE", path)
        with closing(Racer(print)) as racer:
            yield racer


@pytest.fixture
def send(racer):
    def send(server, **options):
        heard = Heard()
        (heard.job_id,) = racer.engine.start([(job_for(server, **options), heard)])
        return heard

    return send
