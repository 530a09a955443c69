"""A model's Markdown as HTML that is safe to show: raw HTML stays text, and images never load."""

import functools
import html
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tpsgui.drawing.theme import Theme

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


def _image_as_text(_: Any, tokens: "Sequence[Token]", index: int, *__: Any) -> str:
    return html.escape(f"[image: {tokens[index].content or tokens[index].attrs['src']}]")


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.add_render_rule("image", _image_as_text)
    return parser


def to_html(markdown: str) -> str:
    # Qt would draw the line break that ends a code block as an empty line.
    rendered = str(_parser().render(markdown)).rstrip().replace("\n</code></pre>", "</code></pre>")
    return _boxed(rendered)


def code_box(text: str) -> str:
    """The text exactly as it is, set as a block of code."""
    return _boxed(f"<pre>{html.escape(text)}</pre>") if text else ""


def _boxed(markup: str) -> str:
    """Qt pads only table cells."""
    box = '<table width="100%"><tr><td class="code"><pre>'
    return markup.replace("<pre>", box).replace("</pre>", "</pre></td></tr></table>")


def css(theme: Theme) -> str:
    return f"""
        p, ul, ol, pre, table {{ margin-top: 0; margin-bottom: 9px; }}
        h1, h2, h3, h4, h5, h6 {{ font-size: medium; margin-top: 10px; margin-bottom: 5px; }}
        h1, h2 {{ font-size: large; }}
        strong, th {{ font-weight: 600; }}
        code, pre {{ background-color: {theme.raised}; font-family: monospace; font-size: 12px; }}
        pre {{ white-space: pre-wrap; margin-bottom: 0; }}
        blockquote {{ color: {theme.muted}; margin-left: 14px; }}
        table {{ border-collapse: collapse; }}
        td, th {{ border: 1px solid {theme.border}; padding: 3px 6px; }}
        td.code {{ background-color: {theme.raised}; padding: 6px 8px; }}
        .reasoning {{ color: {theme.muted}; font-style: italic; white-space: pre-wrap; }}
    """
