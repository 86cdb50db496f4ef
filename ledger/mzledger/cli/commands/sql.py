import sys
from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from mzledger.cli.options import max_download_option, named_ledger, open_views, reading_options
from mzledger.cli.output import print_rows
from mzledger.cli.progress import shown_progress
from mzledger.fetch.transport import is_remote

if TYPE_CHECKING:
    from mzledger.ledger import Ledger


@click.command("sql")
@click.argument("query")
@max_download_option
@reading_options
def command(query: str, at: str | None, max_download: int, output_format: str) -> None:
    """Run a read-only DuckDB SQL query on the results.

    QUERY may be - for standard input. `show tables` lists the views, and `describe pooled` the
    columns of one. --ledger may be an s3:// or https:// address, which is downloaded for the query.

    \b
    Example:
      mzledger sql "select task, arm, works_text from pooled where not superseded"
    """
    from mzledger.exchange.export import streamed_rows

    views = _downloaded(max_download).views(at) if is_remote(named_ledger()) else open_views(at)
    with views.query_errors():
        relation = views.sql(sys.stdin.read() if query == "-" else query)
        rows = streamed_rows(relation)
        # A query that fails at once must not leave a header behind.
        first = list(islice(rows, 1))
        print_rows(relation.columns, chain(first, rows), output_format)


def _downloaded(most_bytes: int) -> "Ledger":
    from mzledger.fetch.download import located
    from mzledger.ledger import Ledger

    context = click.get_current_context()
    with shown_progress() as progress:
        found = context.with_resource(located(named_ledger(), progress, most_bytes))
    return context.with_resource(Ledger(found.layout))
