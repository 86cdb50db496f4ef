"""Options that many commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mzledger.limits import MIB

if TYPE_CHECKING:
    from mzledger.ledger import Ledger
    from mzledger.views.session import Views

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

any_path = click.Path(path_type=Path)
new_file = click.Path(dir_okay=False, path_type=Path)
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
existing_folder = click.Path(exists=True, file_okay=False, path_type=Path)


def combined(*options: Decorator) -> Decorator:
    """Several options as one decorator, in the order of the help."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def one_of(*choices: str) -> "click.Choice[str]":
    return click.Choice(choices, case_sensitive=False)


resolutions = one_of("smoke", "coarse", "fine", "unstated")


def formats(*names: str) -> Decorator:
    """`--format`, with these choices beside the default."""
    choices = one_of("table", *names)
    return click.option("--format", "output_format", type=choices, default="table", help="Output format.")


def field_options(help_text: str, *fields: str) -> Decorator:
    """A text option for each of these fields of an event. In the help, `{}` stands for the field."""
    return combined(
        *(click.option(f"--{name}", help=help_text.format(name.replace("-", " "))) for name in fields)
    )


def only_options(*fields: str) -> Decorator:
    return field_options("Only episodes of this {}.", *fields)


def _folder_option(name: str, help_text: str) -> Decorator:
    # --ledger is accepted before or after the command's name, so the value lives on the shared context.
    def remember(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
        if value is not None:
            ctx.meta[f"mzledger.{name}"] = value

    return click.option(f"--{name}", metavar="DIR", expose_value=False, callback=remember, help=help_text)


ledger_option = _folder_option(
    "ledger", "The ledger's folder. Default: $MZLEDGER_DIR, else the nearest at or above the working folder."
)
vault_option = _folder_option("vault", "Private folder that holds held-out tasks. Default: $MZLEDGER_VAULT.")
format_option = formats("json", "csv", "markdown")
table_or_json_option = formats("json")
episode_options = combined(
    only_options("family", "task", "arm", "model", "config"),
    click.option("--seed", type=int, help="Only episodes with this seed."),
    click.option("--attempt", type=int, help="Only this attempt: 1 is the first try, 2 the first retry."),
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Check everything, and write nothing.")
at_option = click.option(
    "--at", metavar="SEQ|SNAPSHOT", help="Read the ledger as it was at this event number or snapshot."
)
max_download_option = click.option(
    "--max-download",
    metavar="MIB",
    type=click.IntRange(min=1),
    default=4096,
    callback=lambda _context, _parameter, mebibytes: mebibytes * MIB,
    help="Download limit for a ledger at a URL, in MiB.",
)
reading_options = combined(at_option, format_option, ledger_option)
writing_options = combined(dry_run_option, table_or_json_option, vault_option, ledger_option)


def as_seq(target: str | None) -> int | None:
    """The event number that a RUN|SEQ argument gives, if it is one."""
    return int(target) if target and target.isascii() and target.isdigit() and len(target) < 19 else None


def named_ledger() -> str | None:
    """What `--ledger` said, if it was given."""
    return click.get_current_context().meta.get("mzledger.ledger")


def named_vault() -> str | None:
    return click.get_current_context().meta.get("mzledger.vault")


def open_ledger(default: Path | None = None, default_vault: Path | None = None) -> "Ledger":
    """The ledger that the command line means. It closes when the command ends."""
    import mzledger

    ledger = mzledger.open(named_ledger() or default, vault=named_vault() or default_vault)
    return click.get_current_context().with_resource(ledger)


def open_views(at: str | None = None) -> "Views":
    """For a command that only reads. It starts a third sooner, without the code that validates events."""
    from mzledger.core.reader import Reader
    from mzledger.store.layout import find

    return Reader(find(named_ledger())).views(at)
