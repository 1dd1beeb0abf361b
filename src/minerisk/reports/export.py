"""A report's figures as PNG and PDF at a journal's widths, and its tables as LaTeX and xlsx.

They are converted from the report as it was stored, so any run of any release can be exported.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import vl_convert
from matplotlib import font_manager

from minerisk.errors import InputError
from minerisk.reports.canvas import FONT_SIZE
from minerisk.reports.page import ReportTable
from minerisk.tables.writing import write_table

COLUMN_WIDTHS = (90, 140, 190)
"""In millimetres: one column, one and a half, and two."""
SMALLEST_TEXT, DPI = 7.0, 600
_POINTS_PER_MM = 72 / 25.4
_SIZE = re.compile(r'width="([\d.]+)pt" height="([\d.]+)pt"')
# Beside Chinese, some fonts draw these one-character forms as blanks.
_DEGREES = str.maketrans({"℃": "°C", "℉": "°F"})
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # After a row's end, it would start an optional argument.
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "∞": r"$\infty$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


def write_figure(svg: str, stem: Path, width: float | None = None) -> float:
    """Write STEM.png and STEM.pdf, and give their width in millimetres.

    By default it is the narrowest of `COLUMN_WIDTHS` that keeps the text at `SMALLEST_TEXT` points.
    """
    drawn_width, drawn_height = map(float, _SIZE.findall(svg)[0])
    least = drawn_width / _POINTS_PER_MM * SMALLEST_TEXT / FONT_SIZE
    width = width or next((each for each in COLUMN_WIDTHS if each >= least), COLUMN_WIDTHS[-1])
    points = width * _POINTS_PER_MM
    # The converter takes a length without a unit for points.
    size = f'width="{points}" height="{points * drawn_height / drawn_width}"'
    svg = _SIZE.sub(size, svg, count=1).translate(_DEGREES)
    vl_convert.register_font_directory(str(Path(mpl.get_data_path(), "fonts", "ttf")))
    Path(f"{stem}.png").write_bytes(vl_convert.svg_to_png(svg, ppi=DPI))
    Path(f"{stem}.pdf").write_bytes(vl_convert.svg_to_pdf(svg))
    return width


def check_fonts(svg: str) -> None:
    """Refuse text that no installed font can draw, which would come out as empty boxes."""
    lacking = {character for character in svg if not character.isascii()}
    for path in [font_manager.findfont("DejaVu Sans"), *font_manager.findSystemFonts()]:
        if not lacking:
            return
        with suppress(RuntimeError, OSError):
            font = font_manager.get_font(path)
            lacking = {each for each in lacking if not font.get_char_index(ord(each))}
    if lacking:
        raise InputError(
            f"no font on this machine has {' '.join(sorted(lacking)[:5])}. Install one, such as "
            "Noto Sans CJK (on Debian: apt install fonts-noto-cjk), and export again."
        )


def tables_of(page: str) -> Iterator[ReportTable]:
    """The tables of a report's HTML. One without a title takes its section's."""
    for section in page.split("<section>")[1:]:
        for figure in re.findall(r"<figure>.*?</figure>", section, re.DOTALL):
            header, *rows = (_texts("t[hd]", row) for row in figure.split("<tr")[1:])
            yield ReportTable(header, rows, (_texts("h3", figure) or _texts("h2", section))[0])


def write_paper_table(table: ReportTable, stem: Path) -> None:
    """Write STEM.xlsx, and STEM.tex with a `tabular` that needs the booktabs package."""
    frame = pd.DataFrame(table.rows, columns=table.header)
    numeric = [
        name for name, is_number in zip(table.header, table.numeric, strict=True) if is_number
    ]
    write_table(frame, f"{stem}.xlsx", numeric=numeric)
    header, *rows = (
        " & ".join(_latex(str(cell)) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    alignment = "".join("r" if is_number else "l" for is_number in table.numeric)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    lines += [r"\bottomrule", r"\end{tabular}", ""]
    Path(f"{stem}.tex").write_text("\n".join(lines), encoding="utf-8", newline="\n")


def _latex(text: str) -> str:
    with_minus_signs = re.sub(r"(?<![^\s\[(])-(?=\d)", "−", text)
    return with_minus_signs.translate(_DEGREES).translate(str.maketrans(_LATEX))


def _texts(tag: str, markup: str) -> list[str]:
    """What each such element holds. The page escapes users' text, so every `<` starts a tag."""
    found = re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", markup, re.DOTALL)
    return [" ".join(html.unescape(re.sub("<[^>]*>", "", text)).split()) for text in found]
