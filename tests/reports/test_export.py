import re

import pandas as pd
import pytest
from PIL import Image

from minerisk.errors import InputError
from minerisk.reports.canvas import canvas
from minerisk.reports.export import check_fonts, tables_of, write_figure, write_paper_table
from minerisk.reports.page import Conclusion, ReportTable, Section, write_report


def labelled(text, width=2.5):
    with canvas(width, 1) as sheet:
        sheet.axes.set_xlabel(text)
        return sheet.chart("figure", "").svg


@pytest.mark.parametrize(("inches", "millimetres"), [(2.5, 90), (5.6, 140), (12, 190)])
def test_a_figure_gets_the_narrowest_column_that_keeps_it_legible(tmp_path, inches, millimetres):
    assert write_figure(labelled("gas", inches), tmp_path / "a.b") == millimetres
    with Image.open(tmp_path / "a.b.png") as image:
        assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(millimetres, abs=0.1)
    points = re.search(rb"MediaBox \[0 0 ([\d.]+)", (tmp_path / "a.b.pdf").read_bytes())[1]
    assert float(points) / 72 * 25.4 == pytest.approx(millimetres, abs=0.1)


def test_chinese_is_drawn_and_a_character_in_no_font_is_refused(tmp_path):
    with pytest.raises(InputError, match="no font on this machine"):
        check_fonts("\U0010fff0")
    try:
        check_fonts("瓦斯煤厚")
    except InputError:
        pytest.skip("needs a Chinese font")
    for text in ("瓦斯", "煤厚", "瓦℃", "瓦℉"):
        write_figure(labelled("瓦斯").replace("瓦斯", text), tmp_path / text, width=30)
    # Empty boxes or blanks would give the same picture twice.
    assert len({path.read_bytes() for path in tmp_path.glob("*.png")}) == 4


def test_a_table_survives_the_page_and_users_text_stays_text(tmp_path):
    rows = [
        ["瓦斯 <td>&50%_", "0.120"],
        ["=1+1", "3"],
        ["[x] \\input{a}", "<0.001"],
        ["a-1", "-0.2"],
    ]
    table = ReportTable(["miss_cost", "p"], rows)
    write_report(tmp_path, "", Conclusion(""), [Section("Heading", [table])])
    [found] = tables_of((tmp_path / "report.html").read_text("utf-8"))
    assert found == ReportTable(table.header, rows, "Heading")

    write_paper_table(found, tmp_path / "t")
    latex = (tmp_path / "t.tex").read_text("utf-8")
    assert r"瓦斯 $<$td$>$\&50\%\_ & 0.120 \\" in latex
    assert r"{[}x] \textbackslash{}input\{a\}" in latex
    assert "a-1 & $-$0.2" in latex
    sheet = pd.read_excel(tmp_path / "t.xlsx", engine="openpyxl")
    assert sheet.to_numpy().tolist()[:2] == [[rows[0][0], 0.12], ["=1+1", 3]]
