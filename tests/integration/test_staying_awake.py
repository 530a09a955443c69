"""What tpsgui asks of a desktop's power manager, on a private bus."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="D-Bus is for Linux")

BENCHMARK = """
from tpsgui.cli.main import main
plan = 'lanes = ["demo/sprinter:tokens=1"]\\nrounds = 1\\nwarmup = 0'
open("plan.toml", "w").write(plan)
main(["bench", "plan.toml"])
input()
"""
SHOW = """
import asyncio
from tpsgui.ui.app import run_window
async def script(window):
    for presenting in (True, False):
        window.present(presenting)
        await asyncio.sleep(0.2)
    input()
run_window(script)
"""


@pytest.mark.parametrize(
    ("program", "service"),
    [(BENCHMARK, "org.freedesktop.PowerManagement"), (SHOW, "org.freedesktop.ScreenSaver")],
    ids=["benchmark", "show"],
)
def test_sleep_is_held_off_and_then_allowed(empty_bus, program, service):
    from jeepney import HeaderFields, MessageType, message_bus, new_method_return
    from jeepney.io.blocking import Proxy, open_dbus_connection

    env = empty_bus | {"TPSGUI_NO_DOWNLOAD": "1", "QT_QPA_PLATFORM": "offscreen"}
    calls = []
    with open_dbus_connection(env["DBUS_SESSION_BUS_ADDRESS"]) as desktop:
        Proxy(message_bus, desktop).RequestName(service)
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, env=env, cwd=env["HOME"], stdin=subprocess.PIPE) as tpsgui:
            try:
                while len(calls) < 2:
                    call = desktop.receive(timeout=60)
                    if call.header.message_type is MessageType.method_call:
                        calls.append(call.header.fields)
                        desktop.send(new_method_return(call, "u", (7,)))
            finally:
                tpsgui.kill()
    assert [call[HeaderFields.member] for call in calls] == ["Inhibit", "UnInhibit"]
    # A desktop forgets the request when the connection that made it closes.
    assert len({call[HeaderFields.sender] for call in calls}) == 1
