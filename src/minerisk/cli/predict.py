"""`minerisk predict`: predict new rows with a champion or any logged model."""

import argparse
import sys

from minerisk.cli.reading import add_reading_flags, reading_options


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk predict",
        description="Predict each row of a table. Columns match by name, in any order, and all of "
        "them pass through to the result.",
    )
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV, xlsx, xls or Parquet file")
    parser.add_argument(
        "--model",
        metavar="URI",
        help="models:/NAME@champion, models:/NAME/VERSION, a name, a run id or a model's folder "
        "(default: the only champion)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="a .csv, .tsv or .xlsx file to write (default: CSV on standard output)",
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the output even if it is not an earlier result of minerisk's",
    )
    parser.add_argument(
        "--limits",
        metavar="FILE",
        help="critical values that add to the model's or tighten them: a table with the columns "
        "indicator, at_or_above and at_or_below",
    )
    parser.add_argument(
        "--rename",
        action="append",
        default=[],
        type=_pair,
        metavar="THIS=THAT",
        help="read the file's column THIS as the model's THAT; repeat it for each column",
    )
    parser.add_argument("--explain", action="store_true", help="add what drove each prediction")
    add_reading_flags(parser)
    arguments = parser.parse_args(argv)

    from minerisk.api.locating import open_named
    from minerisk.notices import Notice
    from minerisk.tables.writing import TableFile, write_csv
    from minerisk.workflows.predict import keep_record, predictions_for

    output = None
    if arguments.output:
        inputs = filter(None, [arguments.file, arguments.limits])
        output = TableFile(arguments.output, inputs=list(inputs), overwrite=arguments.overwrite)
    named = open_named(arguments.model)
    result = predictions_for(
        named.model,
        arguments.file,
        explain=arguments.explain,
        limits=arguments.limits,
        rename=dict(arguments.rename),
        **reading_options(arguments),
    )
    # First, so that no answer is ever seen that a kill then keeps out of the record.
    entry = keep_record(result, named)
    if not output:
        write_csv(result.batches(), sys.stdout)
        sys.stdout.flush()
    else:
        if output.is_workbook:
            output.write(result.frame, numeric=result.numeric, sheets=[result.shift_sheet(entry)])
        else:
            output.write_batches(result.batches())
        print(f"Wrote {arguments.output}.", file=sys.stderr)
    if result.verdicts:
        print(Notice("reading.verdicts", **result.verdicts), file=sys.stderr)
    for forecast in result.newest_forecasts():
        print(forecast, file=sys.stderr)


def _pair(words: str) -> tuple[str, str]:
    old, _, new = words.partition("=")
    if not (old and new):
        raise argparse.ArgumentTypeError(f"write it as 'Smax=S(kg/m)'; got {words!r}")
    return old.strip(), new.strip()
