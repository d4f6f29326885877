"""Options that several subcommands share, as annotations for their parameters."""

from typing import Annotated

from typer import Argument, Option

File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A table with one row per sample: CSV, TSV, aligned text, a printed list or matrix, "
        "LaTeX, JSON, npy, npz, mat, Parquet or xlsx; gzipped or not. - is standard input.",
    ),
]
TargetFile = Annotated[
    str | None, Argument(metavar="Y_FILE", help="The targets, if FILE holds only X.")
]
Targets = Annotated[
    list[str] | None,
    Option(
        "--target",
        "-t",
        metavar="COLUMNS",
        help="The column to explain, or several. Default: the one named y, else the last.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--columns",
        "-c",
        metavar="COLUMNS",
        help="The columns of X: names, numbers from 1, ranges (2:5) or patterns (x*), "
        "separated by commas. Default: all the other columns of numbers.",
    ),
]
Exclude = Annotated[
    list[str] | None, Option("--exclude", "-x", metavar="COLUMNS", help="Columns to leave out.")
]
Real = Annotated[
    list[str] | None,
    Option(metavar="COLUMNS", help="Columns whose coefficients may be any real number."),
]
Bounds = Annotated[
    tuple[str, str] | None,
    Option(
        metavar="LOW HIGH",
        help="The range of the coefficients. Each side is a number, a list with one for each "
        "column, or inf.",
    ),
]
MaxTerms = Annotated[
    int | None, Option(metavar="N", help="The most coefficients that are not zero.")
]
Intercept = Annotated[bool, Option("--intercept", help="Add a constant term.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row holds names. Default: detect."),
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark: '.' or ','. Default: detect.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
SkipMissing = Annotated[
    bool, Option("--skip-missing", help="Leave out rows with a missing value, and say how many.")
]
Exact = Annotated[bool, Option("--exact", help="The numbers are exact as written.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Latex = Annotated[bool, Option("--latex", help="Print the formula in LaTeX.")]
Sympy = Annotated[bool, Option("--sympy", help="Print the formula as input for sympy.sympify.")]
TimeLimit = Annotated[
    float | None,
    Option(metavar="SECONDS", help="Keep deepening the search for this long, then stop."),
]
Seed = Annotated[int, Option(metavar="N", help="Seed of the random choices.")]
Jobs = Annotated[
    int | None, Option("--n-jobs", "--jobs", "-j", metavar="N", help="Workers; -1 for all cores.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress or notes on standard error.")]
