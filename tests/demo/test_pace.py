import pytest
from pytest import approx

from tpsgui.demo.content import Content, ReplyPart
from tpsgui.demo.pace import model_with_pace, pace_of, script
from tpsgui.demo.reply import schedule
from tpsgui.system.errors import UserError


def test_a_name_spells_its_pace():
    assert model_with_pace("sprinter", pace_of("sprinter:tps=250")) == "sprinter:tps=250"


@pytest.mark.parametrize("model", ["nobody", "sprinter:tps=0", "sprinter:speed=1", "sprinter:tps"])
def test_a_wrong_name_is_explained(model):
    with pytest.raises(UserError, match="sprinter"):
        pace_of(model)


def test_the_schedule_keeps_the_pace_and_the_text():
    content = Content("", [ReplyPart(script().answer)])
    tokens = list(schedule(pace_of("sprinter:ttft=500,tps=100,stall=2000"), content))
    assert "".join(token.text for token in tokens) == script().answer
    assert tokens[0].due_s == 0.5
    assert tokens[-1].due_s == approx(2.5 + (len(tokens) - 1) / 100)
