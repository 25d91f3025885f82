"""Putting a paper in order: its main text, and then whatever else the report's pages show.

In the main text, a link with no words of its own leads to a table or figure (`#name`), a section
(`section:its-heading`), a page of the supplement (`page:name`) or a reference (`cite:key`).
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from analysis.report import words
from analysis.report.manuscript import references
from analysis.report.manuscript.blocks import Block, Grid, Numbered, Paragraph, Slot, Span
from analysis.report.page import Captioned
from analysis.report.table import Table

REFERENCES, SUPPLEMENT = Slot("references"), Slot("supplement")


def arrange(
    main: list[Block], pages: Mapping[str, list[Block]], shown: Mapping[str, Captioned]
) -> list[Block]:
    """The whole paper, with every table, figure and reference numbered, and nothing said twice."""
    said = " ".join(block.text for block in main if isinstance(block, Paragraph))
    labels = _labels(main, shown, "")
    supplement: list[Block] = []
    for number, (page, blocks) in enumerate(pages.items(), start=1):
        labels[f"page:{page}"] = f"Supplement {number}"
        supplement += _without_empty_sections(list(_remainder(blocks, number, said, labels)))
    labels |= _labels(supplement, shown, "S")
    for block in main:
        if isinstance(block, Paragraph) and block.level:
            labels[f"section:{block.text.lower().replace(' ', '-')}"] = block.text
    cited: dict[str, int] = {}

    def resolved(span: Span) -> Span:
        if span.link.startswith("cite:"):
            keys = span.link.removeprefix("cite:").split(",")
            numbers = sorted(cited.setdefault(key, len(cited) + 1) for key in keys)
            return Span(f"[{','.join(map(str, numbers))}]")
        return span if span.text else replace(span, text=labels[span.link], link="")

    def finished(blocks: list[Block]) -> Iterator[Block]:
        for block in blocks:
            if block == SUPPLEMENT:
                yield from finished(supplement)
            elif block == REFERENCES:
                for number, entry in enumerate(references.written(cited), start=1):
                    yield Paragraph([Span(f"{number}. {entry}")], "Reference")
            elif isinstance(block, Slot):
                yield Numbered(labels[f"#{block.name}"], shown[block.name])
            elif isinstance(block, Grid):
                yield Grid([[list(map(resolved, cell)) for cell in row] for row in block.rows])
            elif isinstance(block, Paragraph):
                yield replace(block, spans=list(map(resolved, block.spans)))

    return list(finished(main))


def _labels(blocks: list[Block], shown: Mapping[str, Captioned], prefix: str) -> dict[str, str]:
    counts, labels = Counter[str](), {}
    for block in blocks:
        if isinstance(block, Slot) and block not in (REFERENCES, SUPPLEMENT):
            kind = "Table" if isinstance(shown[block.name].content, Table) else "Figure"
            counts[kind] += 1
            labels[f"#{block.name}"] = f"{kind} {prefix}{counts[kind]}"
    return labels


def _remainder(
    page: list[Block], number: int, said: str, placed: Mapping[str, str]
) -> Iterator[Block]:
    """A page one level down, less what the main text has."""

    def label(block: Block) -> str | None:
        return placed.get(f"#{block.name}") if isinstance(block, Slot) else None

    for is_placed, blocks in groupby(page, lambda block: bool(label(block))):
        if is_placed:
            yield Paragraph([Span(f"See {words.listed(map(label, blocks))} in the main text.")])
            continue
        for block in blocks:
            if isinstance(block, Paragraph) and block.level:
                opening = [Span(f"Supplement {number}. ")] * (block.level == 1)
                yield Paragraph(opening + block.spans, f"Heading {block.level + 1}")
            elif not (isinstance(block, Paragraph) and block.text in said):
                yield block


def _without_empty_sections(blocks: list[Block]) -> list[Block]:
    levels = [block.level if isinstance(block, Paragraph) else 0 for block in blocks]
    return [
        block
        for block, level, after in zip(blocks, levels, [*levels[1:], 1], strict=True)
        if not (level > 2 and 0 < after <= level)
    ]
