"""`minerisk score`: rank sites by their risk."""

import argparse

from minerisk.cli.terminal import format_table

_MOST_ROWS = 50
_EXAMPLES = """\
examples:
  minerisk score                    the bundled synthetic sites, with the paper's judgements
  minerisk score data.path=faces.xlsx risk.standards=standards.xlsx data.time=month
  minerisk score data.path=faces.xlsx risk.raises=[heat,leakage] risk.lowers=[speed]
  minerisk score data.path=faces.csv risk.raises=[漏风强度,围岩温度] risk.judgements=[a.csv,b.csv]

keys:
  data.path            the table: a row for each site, a column for each indicator
  data.id              the column that names the sites; data.ignore=[...] leaves others out
  data.time            the column that holds the period, for each site's trend
  data.limits          a table of the mine's critical values
  risk.standards       a table of each indicator's safest and worst values (`minerisk template`)
  risk.raises          without standards, the indicators that raise the risk as they grow
  risk.lowers          and those that lower it
  risk.judgements      a file of pairwise judgements for each expert; risk.sheets picks sheets
  risk.expert_weights  how much each expert counts, such as [2,1]
  risk.ahp_method      geometric_mean (default) or eigenvector
  risk.weighting       anti_entropy (default), entropy or equal
  risk.combination     product (default) or geometric
  risk.grades          the bands' names, from the safest up, such as [low,medium,high]
  risk.cuts            the closeness at which each higher band starts, such as [0.4,0.6]
  risk.spread          how far the weights are moved to test the ranks (0.3)
  risk=combustion      the paper's directions and judgements, for a table with the same columns
  imputer              mcmc (default), mean, knn or forest
  seed, output         the seed, and the folder for this run's files
  overwrite=true       also replace files there that minerisk did not write
"""


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk score",
        description="Rank sites by risk with anti-entropy, AHP and TOPSIS, and log the scorer.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="KEY=VALUE")
    overrides = parser.parse_args(argv).overrides

    from minerisk.reports.score import tables, text
    from minerisk.workflows.score import score, score_config

    scored = score(score_config(overrides))
    assessment = scored.assessment
    shown = [
        tables.trend_table(assessment, _MOST_ROWS),
        tables.ranking_table(assessment, _MOST_ROWS),
        tables.remedy_table(assessment, _MOST_ROWS),
        tables.weight_table(assessment),
    ]
    for table in filter(None, shown):
        print(table.title, format_table(table.header, table.rows), sep="\n", end="\n\n")
    lines = [
        *text.conclusion(assessment),
        text.certainty(assessment),
        *text.judgements(assessment),
        text.unweighted(assessment),
        text.disagreement(assessment),
        text.doubtful_gaps(assessment),
        text.bands(assessment),
        text.meaning(assessment),
    ]
    print(*filter(None, lines), sep="\n", end="\n\n")
    print(f"Report:  {scored.folder / 'report.html'}")
    print(f"Ranking: {scored.folder / 'ranking.csv'} ({len(assessment.current):,} sites)")
    print(f"To score new sites in the same way: minerisk predict FILE --model {scored.run_id}")
