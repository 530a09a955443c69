import pytest
from rich.cells import cell_len

from tpsgui.bench.live import Strip
from tpsgui.bench.progress import RunStatus
from tpsgui.cli.bench_progress import picture

STATUS = RunStatus(
    "Trying 11.3 and 5.66 requests a second.",
    12_345,
    99_999,
    1234,
    123.45,
    False,
    600,
    False,
    None,
    (),
)
NAMES = ["demo/sprinter (simulated)", "模型" * 30, *(f"{'long-name/' * 9}{end}" for end in "AB")]


def strip(name):
    figures = (200.0, 199.0, 1024, 1234, 123.45)
    return Strip(name, None, "bad", "Rate-limited", *figures, "first answer", 0.5, [], 12.3)


@pytest.mark.parametrize("width", [80, 100, 130, 400])
@pytest.mark.parametrize("names", [NAMES[:1], NAMES])
def test_live_lines_fit_the_terminal_and_keep_every_figure(width, names):
    text = picture(STATUS, [strip(name) for name in names], width).plain
    assert max(map(cell_len, text.splitlines())) <= width
    for fact in ("Rate-limited", "200.0/s sent, 199.0/s served", "1,024 in flight", "(SLO 500 ms)"):
        assert text.count(fact) == len(names)
    assert text.count("1,234 failed") == text.count("$123.45") == len(names) + 1
    assert NAMES[0] in text and all(name[-6:] in text for name in names)


def test_a_wide_terminal_has_one_line_for_each_lane():
    assert len(picture(STATUS, [strip("a"), strip("b")], 120).plain.splitlines()) == 3
