"""Writing results to standard output and complaints to standard error."""

import io
import re
import sys

_OPTIONS = (
    "alphabet|bounds|denominator|exact|intercept|max_candidates|max_denominator|noise|real|seed"
    "|sigma|time_limit"
)


def prepare_output() -> None:
    """Write each line at once, and survive a Greek name where the output is not Unicode."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")


def with_flags(message: str) -> str:
    """Spell the library's keyword options as flags.

    >>> with_flags("pass exact=True, or raise `time_limit`, or try denominator=1")
    'pass --exact, or raise --time-limit, or try --denominator 1'
    """

    def flag(match: re.Match[str]) -> str:
        if match["users"]:
            return match[0]
        name = "--" + (match["quoted"] or match["set"] or match["bare"]).replace("_", "-")
        return name if match["value"] in (None, "", "True") else f"{name} {match['value']}"

    return re.sub(
        r"(?P<users>(?<!\w)'[^']*')|"
        rf"`(?P<quoted>{_OPTIONS})`|`?\b(?P<set>{_OPTIONS})=(?P<value>\w*)`?"
        r"|\b(?P<bare>max_candidates|max_denominator|n_jobs|time_limit)\b",
        flag,
        message.replace(" least_squares", " exactfit least-squares"),
    )


def complain(message: str) -> None:
    print(f"exactfit: {message}", file=sys.stderr)
