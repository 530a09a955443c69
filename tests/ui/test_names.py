from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import fitted_title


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
