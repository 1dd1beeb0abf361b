"""`minerisk imputers`: compare the imputers on cells hidden in a table."""

import argparse

from minerisk.cli.terminal import format_table

_EXAMPLES = """examples:
  minerisk imputers
  minerisk imputers data=table data.path=mine.xlsx data.target=hazard
  minerisk imputers hide=0.2 repeats=20 imputers.knn.neighbours=3 imputers.forest=null"""


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk imputers",
        description="Hide known cells of a table, and measure how well each imputer fills them.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="OVERRIDE",
        help="KEY=VALUE, for data, data.*, imputers.*, hide, repeats, seed, output or overwrite",
    )
    arguments = parser.parse_args(argv)

    from minerisk.config.compose import load_config
    from minerisk.config.overrides import with_own_table
    from minerisk.reports.imputers import conclude, overall_table
    from minerisk.workflows.imputers import benchmark_imputers

    overrides = with_own_table(arguments.overrides, "data.path")
    done = benchmark_imputers(load_config("imputers", overrides))
    table, conclusion = overall_table(done.comparison), conclude(done.comparison)
    print(format_table(table.header, table.rows), "", sep="\n")
    print(conclusion.headline, *conclusion.details, *conclusion.cautions, "", sep="\n")
    print(f"report  {done.report}\nrun     {done.run_id}")
