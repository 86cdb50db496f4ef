from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from mzledger.cli.options import field_options, only_options, open_views, reading_options
from mzledger.cli.output import print_dicts, print_json, print_text
from mzledger.text.escape import for_markdown, for_terminal

if TYPE_CHECKING:
    from mzledger.audit.explanation import Explanation


@click.command("explain")
@only_options("family", "task", "arm", "model")
@click.option("--fixture-digest", "--digest", help="Only episodes whose fixture digest starts with this.")
@field_options("Only episodes whose {} starts with this.", "commit", "config")
@reading_options
def command(at: str | None, output_format: str, **wanted: str | None) -> None:
    """List the episodes behind a pass rate, and those left out.

    Give enough options to pick one row of the report's pooled results. Each episode that is left out is
    listed with the reason.

    \b
    Example:
      mzledger explain --task todo-api --arm baseline --at v1
    """
    from mzledger.audit.explanation import explain

    found = explain(open_views(at), wanted)
    if output_format == "json":
        print_json(asdict(found))
    elif output_format == "csv":
        print_dicts(found.counted + found.left_out, output_format)
    else:
        _print_story(found, output_format)


def _print_story(found: "Explanation", output_format: str) -> None:
    escaped = for_markdown if output_format == "markdown" else for_terminal
    print_text(escaped(", ".join(f"{name} {value}" for name, value in found.key.items())))
    if row := found.pooled:
        status = f" It is superseded: the {row['superseded_by']} changed." if row["superseded"] else ""
        print_text(
            f"\nWorks {row['works_text']}: {row['working']} working, {row['disagreed']} disagreed, "
            f"{row['broke']} broke.{status}"
        )
    else:
        print_text("\nNone of these episodes is from a citable run, so there is no pooled row.")
    parts = {
        "Counted": found.counted,
        "Left out": found.left_out,
        "In other rows, under another digest, commit or config": found.other_rows,
    }
    for title, rows in parts.items():
        if rows:
            print_text(f"\n{title}:\n")
            filled = [name for name in rows[0] if any(row[name] is not None for row in rows)]
            print_dicts([{name: row[name] for name in filled} for row in rows], output_format)
