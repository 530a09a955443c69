from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import fitted_title, list_titles
from tpsgui.measure.timeline import Lane, Prompt, Timeline


def titles(*routes):
    lanes = [Lane(f"p{number}", "m") for number in range(len(routes))]
    pairs = zip(lanes, routes, strict=True)
    return list_titles([Timeline(lane, lane.spec, Prompt(""), *route) for lane, route in pairs])


def test_a_name_gains_only_what_tells_it_from_another():
    assert titles(("Groq", "chat"), ("Together", "chat")) == ["Groq · m", "Together · m"]
    assert titles(("Lab", "chat"), ("Lab", "ollama")) == ["chat · m", "ollama · m"]
    assert titles(("Lab", "chat"), ("Lab", "chat")) == ["m", "m"]


def test_a_long_name_loses_its_publisher_first_unless_that_tells_it_apart(qapp):
    def fitted(*names):
        return [fitted_title(name, names, font(14), 130) for name in names]

    assert fitted("meta-llama/Llama-3.3-70B", "meta-llama/Llama-3.1-8B", "a/b-c") == [
        "Llama-3.3-70B",
        "Llama-3.1-8B",
        "a/b-c",
    ]
    one, other = fitted("meta-llama/Llama-3.3-70B", "unsloth/Llama-3.3-70B")
    assert one.startswith("meta-llama/") and other.startswith("unsloth/")
