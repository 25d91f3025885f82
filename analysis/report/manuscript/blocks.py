"""A document as a flat list of blocks, read from Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from analysis.report.page import Captioned

# A user's text has its colons and braces escaped, so it cannot match these.
_EXHIBIT = re.compile(r"^:::\{(?:table|figure)\}.*\n:name: (\S+)")
_MYST_ONLY = re.compile(r"^:::.*$|\{download\}", re.MULTILINE)
_STYLES = {"list_item": "List Bullet", "blockquote": "Equation"}
_STAND_INS = {"softbreak": " ", "hardbreak": "\n", "html_inline": ""}


@dataclass(frozen=True)
class Span:
    """Text with its `marks`: "strong", "em" or "code". `link` is where a link led."""

    text: str
    marks: frozenset[str] = frozenset()
    link: str = ""


@dataclass(frozen=True)
class Paragraph:
    """Text in one of Word's paragraph styles."""

    spans: list[Span]
    style: str = "Normal"

    @property
    def text(self) -> str:
        """The words alone."""
        return "".join(span.text for span in self.spans)

    @property
    def level(self) -> int:
        """A heading's level, or else 0."""
        return int(self.style[-1]) if self.style.startswith("Heading") else 0


@dataclass(frozen=True)
class Grid:
    """A table of words. The first row holds its headings."""

    rows: list[list[list[Span]]]


@dataclass(frozen=True)
class Slot:
    """Where the table or figure of this name goes."""

    name: str


@dataclass(frozen=True)
class Numbered:
    """A table or figure under a `label` such as "Table S2"."""

    label: str
    shown: Captioned


Block = Paragraph | Grid | Slot | Numbered


def read(markdown: str) -> list[Block]:
    """The blocks of a page's prose or of one of its outputs.

    `![](name)` is a `Slot`, and a quotation is an equation. Raw HTML is left out.
    """
    if exhibit := _EXHIBIT.match(markdown):
        return [Slot(exhibit[1])]
    return list(_blocks(SyntaxTreeNode(_parser().parse(_MYST_ONLY.sub("", markdown))), "Normal"))


def inline(markdown: str) -> list[Span]:
    r"""The spans of one line.

    >>> [(span.text, *span.marks) for span in inline(r"a *b* \*c\*")]
    [('a ',), ('b', 'em'), (' *c*',)]
    """
    return list(_spans(SyntaxTreeNode(_parser().parseInline(markdown)), Span("")))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table")


def _blocks(parent: SyntaxTreeNode, style: str) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "table":
            rows = (row for part in node.children for row in part.children)
            yield Grid([[list(_spans(cell, Span(""))) for cell in row.children] for row in rows])
        elif node.type in ("fence", "code_block"):
            yield Paragraph([Span(node.content.rstrip())], "Code")
        elif node.type == "heading":
            yield Paragraph(list(_spans(node, Span(""))), f"Heading {node.tag[1]}")
        elif node.type != "paragraph":
            yield from _blocks(node, _STYLES.get(node.type, style))
        elif images := [one for one in node.walk() if one.type == "image"]:
            yield from (Slot(str(image.attrs["src"])) for image in images)
        else:
            yield Paragraph(list(_spans(node, Span(""))), style)


def _spans(parent: SyntaxTreeNode, look: Span) -> Iterator[Span]:
    for node in parent.children:
        if node.type == "link":
            linked = replace(look, link=str(node.attrs["href"]))
            yield from list(_spans(node, linked)) or [linked]
        elif node.type in ("strong", "em"):
            yield from _spans(node, replace(look, marks=look.marks | {node.type}))
        elif node.type == "code_inline":
            yield replace(look, text=node.content, marks=look.marks | {"code"})
        elif node.type == "inline":
            yield from _spans(node, look)
        elif text := _STAND_INS.get(node.type, node.content):
            yield replace(look, text=text)
