"""Blocks as LaTeX. Tables need the booktabs and graphicx packages."""

import re
from collections.abc import Iterable, Iterator

from mzledger.text.blocks import Block, Bullets, Figure, Table
from mzledger.text.escape import for_terminal
from mzledger.text.tables import NULL, cell_text

# Brackets and stars are braced because a row's `\\` would take them as its own options.
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    NULL: r"\textemdash{}",
}
_BEYOND_PDFLATEX = re.compile(r"[^\0-\x7fÀ-ÏÑ-Ýß-ïñ-ýÿ]+")
_ROWS_PER_PAGE = 38
_BEGIN, _END = "\\begin{table}\n\\centering", r"\end{table}"
_NO_WIDER_THAN_THE_TEXT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def for_latex(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", for_terminal(text).translate(str.maketrans(_COMMANDS)))
    return _BEYOND_PDFLATEX.sub(_by_engine, escaped)


def _by_engine(found: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop, so it gets their code points."""
    points = " ".join(f"U+{ord(character):04X}" for character in found[0])
    return rf"\ifdefined\Umathcode{{}}{found[0]}\else({points})\fi{{}}"


def as_latex(blocks: Iterable[Block]) -> str:
    """A float for each page of rows: a heading is the caption, and notes stand under the last."""
    lines = (line for block in blocks for line in _lines(block))
    return "\n".join([_BEGIN, *lines, _END, ""])


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Table(columns, rows):
            alignments = "".join("lr"[column.kind == "figure"] for column in columns)
            for start in range(0, len(rows), _ROWS_PER_PAGE):
                yield from (_END, _BEGIN) if start else ()
                yield from (_NO_WIDER_THAN_THE_TEXT, rf"\begin{{tabular}}{{{alignments}}}")
                yield from (r"\toprule", _row(column.label for column in columns), r"\midrule")
                yield from (_row(row.cells) for row in rows[start : start + _ROWS_PER_PAGE])
                yield from (r"\bottomrule", r"\end{tabular}}")
        case Bullets(items):
            yield r"\par\smallskip{\footnotesize " + for_latex(" ".join(items)) + r"\par}"
        case _:
            yield r"\caption{" + for_latex(block.text) + "}"


def _row(cells: Iterable[object]) -> str:
    texts = (cell.text if isinstance(cell, Figure) else cell_text(cell) for cell in cells)
    return " & ".join(map(for_latex, texts)) + r" \\"
