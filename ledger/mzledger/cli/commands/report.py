from contextlib import nullcontext

import click

from mzledger.cli.options import named_ledger, open_ledger, open_views, reading_options
from mzledger.cli.output import print_json, print_rows, print_text
from mzledger.cli.progress import shown_progress
from mzledger.text.escape import counted


@click.command("report")
@click.option(
    "--html", metavar="DIR", help="Write a static site into this folder. Other files there are kept."
)
@click.option("--with-ledger", is_flag=True, help="Copy the ledger into the site, for `mzledger verify URL`.")
@click.option("--title", metavar="TEXT", help="The site's title. Default: Results.")
@click.option("--all", "whole", is_flag=True, help="Print every section, however large the ledger.")
@reading_options
def command(
    html: str | None, with_ledger: bool, title: str | None, whole: bool, at: str | None, output_format: str
) -> None:
    """Print the results, or write them as a static site.

    The report has pass rates, comparisons, every run, and what was left out. For a large ledger the
    terminal gets a summary that opens on the leaderboard. JSON gives the rows of each
    view that it reads, and CSV only the pooled pass rates. The site works from a folder or any host, and
    makes no outside requests. With --html, --ledger may be the URL of a published ledger.

    \b
    Example:
      mzledger report --format markdown > RESULTS.md
      mzledger report --html site --with-ledger
    """
    if html is None:
        if with_ledger or title is not None:
            raise click.UsageError("--with-ledger and --title are for a site: add --html DIR.")
        _print_report(at, output_format, whole)
    elif output_format != "table":
        raise click.UsageError("--html writes a site and --format prints a report: give one of them.")
    elif not html.strip():
        raise click.UsageError("--html needs the name of a folder.")
    else:
        _write_site(html, title or "Results", at, with_ledger)


def _write_site(folder: str, title: str, at: str | None, with_ledger: bool) -> None:
    from mzledger.audit.audited import audited
    from mzledger.site import build_site

    source = named_ledger() or ""
    is_url = source.startswith(("http://", "https://"))
    with (
        shown_progress() as progress,
        audited(source, progress=progress) if is_url else nullcontext(open_ledger()) as ledger,
    ):
        built = build_site(ledger, folder, title=title, at=at, with_ledger=with_ledger, progress=progress)
    copied = ", and a copy of the ledger" if with_ledger else ""
    size = f"{counted(built.episodes, 'episode')} from {counted(built.events, 'event')}"
    print_text(f"Wrote a site of {size}{copied}. Open {built.first_page}")


def _print_report(at: str | None, output_format: str, whole: bool) -> None:
    from mzledger.reports import markdown_report, terminal_report
    from mzledger.reports.data import report_data
    from mzledger.reports.summary import is_large, summary_blocks
    from mzledger.text.render import as_terminal_text

    views = open_views(at)
    if output_format == "csv":
        pooled = views.sql("FROM pooled ORDER BY ALL")
        print_rows(pooled.columns, pooled.fetchall(), output_format)
    elif output_format == "json":
        print_json(report_data(views))
    else:
        with shown_progress() as progress:
            if output_format == "markdown":
                text = markdown_report(views, progress)
            elif whole or not is_large(views):
                text = terminal_report(views, progress)
            else:
                text = as_terminal_text(summary_blocks(views, progress))
        click.echo(text, nl=False)
