"""`minerisk template`: blank workbooks for `score`, made for a table's own columns."""

import argparse

from minerisk.cli.reading import add_reading_flags, reading_options

_EXAMPLES = """\
examples:
  minerisk template faces.xlsx                              standards.xlsx and judgements.xlsx
  minerisk template faces.xlsx --standards standards.xlsx   judgements.xlsx again, group by group
"""


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk template",
        description="Write a standards table and a judgement workbook to fill in, for the "
        "indicators of a table of sites.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", metavar="FILE", help="the table of sites")
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", default=".", help="where to write (default: here)"
    )
    parser.add_argument(
        "--standards",
        metavar="FILE",
        help="your filled-in standards: write only the judgements, for their indicators and groups",
    )
    parser.add_argument(
        "--ignore", metavar="NAME", nargs="+", default=[], help="columns that are not indicators"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that someone has filled in"
    )
    add_reading_flags(parser)
    arguments = parser.parse_args(argv)

    from minerisk.prose import listed
    from minerisk.workflows.template import write_templates

    written = write_templates(
        arguments.file,
        arguments.output,
        standards=arguments.standards,
        ignore=arguments.ignore,
        overwrite=arguments.overwrite,
        **reading_options(arguments),
    )
    files, indicators = written.files, written.indicators
    roles = "".join(f'"{key}={column}" ' for key, column in written.roles.items())
    standards = arguments.standards or files[0]
    print(f"Wrote {' and '.join(map(str, files))}, for {listed(indicators, 60)}.")
    if not arguments.standards:
        print(
            f"Fill in {standards}. If you give its indicators groups, write the judgements again:\n"
            f'  minerisk template "{arguments.file}" --standards "{standards}" '
            f'-o "{arguments.output}"'
        )
    print(
        f"Have each expert fill in a copy of {files[-1]}. Then:\n"
        f'  minerisk score "data.path={arguments.file}" {roles}"risk.standards={standards}" '
        '"risk.judgements=[A.xlsx,B.xlsx]"'
    )
