from typing import Any

import click

from mzledger.cli.options import open_views, reading_options
from mzledger.cli.output import print_rows, say

_IN_OWN_COLUMNS = {"seq", "id", "recorded_at", "kind", "run", "task", "arm", "model", "seed"}
_TOO_LONG_FOR_A_LINE = {"settings", "body", "extra", "failed", "imported_runs", "mismatches", "source_digest"}
_RARELY_USEFUL = {"fixture_digest", "commit", "config", "occurred_at", "sealed"}
_DEFAULTS = {"family": "default", "scorer": "default", "attempt": 1, "broke": False}


@click.command("log")
@click.option("--run", help="Only this run's events.")
@click.option("--kind", help="Only events of this kind.")
@click.option("--limit", "-n", type=click.IntRange(1, 10**12), help="Only this many of the newest events.")
@reading_options
def command(run: str | None, kind: str | None, limit: int | None, at: str | None, output_format: str) -> None:
    """List events, oldest first.

    JSON and CSV give every field.

    \b
    Example:
      mzledger log --run nightly-7 -n 20
    """
    from mzledger.exchange.export import streamed_rows

    views = open_views(at)
    matching = "FROM events WHERE coalesce(run = $run, $run IS NULL) AND coalesce(kind = lower($kind), true)"
    newest = f"FROM ({matching} ORDER BY seq DESC LIMIT {limit})" if limit else matching
    with views.query_errors():
        relation = views.sql(f"{newest} ORDER BY seq", {"run": run, "kind": kind})
        columns, rows = relation.columns, streamed_rows(relation)
        if output_format in ("json", "csv"):
            print_rows(columns, rows, output_format)
        else:
            lines = (_line(dict(zip(columns, row, strict=True))) for row in rows)
            print_rows(["seq", "id", "recorded", "kind", "run", "episode", "says"], lines, output_format)
    if not views.size:
        say("The ledger has no events yet.")


def _line(event: dict[str, Any]) -> list[object]:
    hidden = _IN_OWN_COLUMNS | _TOO_LONG_FOR_A_LINE | _RARELY_USEFUL
    details = [
        f"{name}={','.join(value) if name == 'artefacts' else value}"
        for name, value in event.items()
        if value is not None and name not in hidden and value != _DEFAULTS.get(name)
    ]
    episode = [event[name] for name in ("task", "arm", "model") if event[name] is not None]
    episode += [] if event["seed"] is None else [f"seed {event['seed']}"]
    recorded = event["recorded_at"].replace(microsecond=0)
    columns = [event["seq"], event["id"][:8], recorded, event["kind"], event["run"]]
    return [*columns, " ".join(episode), " ".join(details)]
