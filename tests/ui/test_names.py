from tpsgui.drawing.names import list_titles
from tpsgui.measure.timeline import Lane, Prompt, Timeline


def titles(*routes):
    lanes = [Lane(f"p{number}", "m") for number in range(len(routes))]
    pairs = zip(lanes, routes, strict=True)
    return list_titles([Timeline(lane, lane.spec, Prompt(""), *route) for lane, route in pairs])


def test_a_name_gains_only_what_tells_it_from_another():
    assert titles(("Groq", "chat"), ("Together", "chat")) == ["Groq · m", "Together · m"]
    assert titles(("Lab", "chat"), ("Lab", "ollama")) == ["chat · m", "ollama · m"]
    assert titles(("Lab", "chat"), ("Lab", "chat")) == ["m", "m"]
