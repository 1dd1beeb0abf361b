import re

from minerisk.reports.page import Chart, Conclusion, ReportTable, Section, write_report

CHART = Chart("weights", "Weights", "", "<svg><text>瓦斯</text></svg>")


def page(folder, *blocks, conclusion=None, **closing):
    conclusion = conclusion or Conclusion("Face 3 is most at risk.")
    files = write_report(folder, "Risk", conclusion, [Section("Evidence", blocks)], **closing)
    return files[0].read_text(encoding="utf-8")


def test_the_conclusion_comes_first_and_the_statutory_note_last(tmp_path):
    html = page(tmp_path, CHART, method=["TOPSIS"], lineage={"File": "sites.csv"})
    places = [html.index(part) for part in ("Face 3", "瓦斯", "TOPSIS", "sites.csv", "statutory")]
    assert places == sorted(places)


def test_each_chart_is_also_a_file_and_the_page_needs_none(tmp_path):
    html = page(tmp_path / "new", CHART)
    assert (tmp_path / "new" / "weights.svg").read_text(encoding="utf-8") == CHART.svg
    assert not re.search(r"src=|href=|url\(|@import", html)


def test_a_users_text_is_escaped_wherever_it_appears(tmp_path):
    bad = "<script>"
    html = page(
        tmp_path,
        *(
            bad,
            [bad],
            {bad: bad},
            ReportTable([bad], [[bad]], bad, bad),
            Chart("c", bad, bad, "<svg/>"),
        ),
        conclusion=Conclusion(bad, [bad], {bad: bad}, [bad]),
    )
    assert bad not in html
    assert html.count("&lt;script&gt;") == 15


def test_a_section_with_nothing_to_show_is_left_out(tmp_path):
    html = page(tmp_path, None, [], "")
    assert "<h2>" not in html


def test_only_columns_of_numbers_are_aligned_to_the_right():
    rows = [["Face 1", "0.93 ± 0.02", 3, "东翼"], ["2", "1e-05", "–", "1"]]
    assert ReportTable(["site", "score", "rank", "wing"], rows).numeric == [
        False,
        True,
        True,
        False,
    ]


def test_a_table_too_wide_for_a_phone_labels_each_cell(tmp_path):
    narrow = ReportTable(["Site", "Band"], [["东翼1201工作面", "high"]])
    wide = ReportTable(["Site", "Band"] * 3, [["东翼1201工作面", "high"] * 3])
    assert "data-label=" not in page(tmp_path, narrow)
    assert page(tmp_path, wide).count('<td data-label="Band"') == 3
