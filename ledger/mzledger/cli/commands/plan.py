import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mzledger.cli.commands._plan_power import power
from mzledger.cli.commands._stamps import stamp_options, take_and_print
from mzledger.cli.options import (
    existing_file,
    ledger_option,
    new_file,
    open_ledger,
    open_views,
    reading_options,
)
from mzledger.cli.output import print_blocks, print_dicts, print_json, print_text, say
from mzledger.errors import RefusedError
from mzledger.text.escape import counted

if TYPE_CHECKING:
    from mzledger.ledger import Ledger
    from mzledger.plans import Plan

Addresses = tuple[str, ...]


@click.group("plan")
def command() -> None:
    """Pre-register what will be run and how it will be judged.

    \b
    Example:
      mzledger plan new gate-1.toml && mzledger plan register gate-1.toml
    """


@command.command("new")
@click.argument("file", type=new_file, default="plan.toml")
@ledger_option
def new(file: Path) -> None:
    """Write a commented plan file to edit.

    FILE is plan.toml by default. Give - for standard output.

    \b
    Example:
      mzledger plan new gate-1.toml
    """
    from mzledger.plans.template import head_commit, template

    if file == Path("-"):
        click.echo(template("plan", head_commit(Path.cwd())), nl=False)
        return
    file = file if file.suffix.lower() == ".toml" else file.with_name(f"{file.name}.toml")
    if file.exists():
        raise RefusedError(f"{file} exists already, and is left as it is; give another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(template(file.stem, head_commit(file.parent)), encoding="utf-8", errors="replace")
    print_text(f"Wrote {file}. Edit it, then: mzledger plan register {file}")


@command.command("register")
@click.argument("file", type=existing_file)
@click.option("--markdown", type=new_file, help="Also write the plan to this file, as Markdown.")
@click.option("--dry-run", is_flag=True, help="Check the plan and print it as it would be stored.")
@stamp_options
@ledger_option
def register(file: Path, markdown: Path | None, dry_run: bool, **stamping: Any) -> None:
    """Record a plan permanently, with its digests and defaults.

    With --sign, --timestamp or --witness, this also takes a snapshot, so that others can confirm by when the
    plan was fixed.

    \b
    Example:
      mzledger plan register gate-1.toml --markdown PLAN.md
      mzledger plan register gate-1.toml --sign bench.key --timestamp https://tsa.example.org
    """
    from mzledger import plans

    ledger = open_ledger()
    _check_stamping(ledger, **stamping)
    if markdown:
        _check_free(markdown, ledger, file)
    plan, receipt = plans.register(ledger, file, dry_run=dry_run)
    if dry_run:
        print_json(plan.body())
    elif receipt.appended:
        print_text(f"Registered plan {plan.name} as event {receipt.size}: {counted(plan.size, 'cell')}.")
    else:
        print_text(f"Plan {plan.name} is registered already, with the same content.")
    _warn(plan, ledger, file)
    if markdown and not dry_run:
        markdown.write_bytes(_document(ledger, plan.name))
    if not dry_run:
        _stamp(ledger, plan.name, **stamping)


def _check_stamping(ledger: "Ledger", sign: Path | None, timestamp: Addresses, witness: Addresses) -> None:
    """Before anything is appended."""
    if not (sign or timestamp or witness):
        return
    from mzledger.exchange.stamping import Services
    from mzledger.snapshots.keys import read_signing_key
    from mzledger.snapshots.stored_files import checkpoint_in
    from mzledger.store.snapshot_names import snapshot_folders

    Services.at(timestamp, witness, can_sign=bool(sign and read_signing_key(sign)))
    if not sign and any(checkpoint_in(each).signatures for each in snapshot_folders(ledger.layout.snapshots)):
        raise RefusedError(
            "this takes a snapshot, and an unsigned one would fail `verify --key`: add --sign FILE."
        )


def _stamp(ledger: "Ledger", name: str, sign: Path | None, timestamp: Addresses, witness: Addresses) -> None:
    """The snapshot is named for the version in force, so repeating the command adds to the same one."""
    from mzledger.plans import registered

    if sign or timestamp or witness:
        snapshot = (
            f"plan-{re.sub(r'[^A-Za-z0-9._-]+', '-', name)[:60]}-{registered(ledger.views(), name).seq}"
        )
        if timestamp or witness or not (ledger.layout.snapshots / snapshot).exists():
            take_and_print(ledger, snapshot, sign, timestamp=timestamp, witness=witness)


def _warn(plan: "Plan", ledger: "Ledger", file: Path) -> None:
    from mzledger import fixtures
    from mzledger.events.plan_errors import tidied
    from mzledger.plans.warnings import warnings_for
    from mzledger.statistics.registration import design_warnings

    if (written := tidied(fixtures.read_toml(file))["commit"]) != plan.commit:
        say(f"note: the commit {written} is {plan.commit}, and episodes must give that hash.")
    for warning in (*warnings_for(plan), *design_warnings(plan, ledger.path, file.parent)):
        say(f"note: {warning}")


def _check_free(markdown: Path, ledger: "Ledger", file: Path) -> None:
    """The file may be a plan that someone wrote by hand, or another plan's."""
    from mzledger import plans

    if not markdown.parent.is_dir():
        raise RefusedError(f"--markdown: there is no folder {markdown.parent}. Nothing was registered.")
    if markdown.exists():
        plan, receipt = plans.register(ledger, file, dry_run=True)
        if receipt.appended or markdown.read_bytes() != _document(ledger, plan.name):
            raise RefusedError(
                f"--markdown: {markdown} holds other text; give another name. Nothing changed."
            )


def _document(ledger: "Ledger", name: str) -> bytes:
    from mzledger.plans import registered
    from mzledger.plans.document import plan_blocks
    from mzledger.text.render import as_markdown

    return as_markdown(plan_blocks(registered(ledger.views(), name))).encode()


@command.command("show")
@click.argument("plan", required=False)
@reading_options
def show(plan: str | None, at: str | None, output_format: str) -> None:
    """Show a plan and its progress, or list all plans.

    \b
    Example:
      mzledger plan show gate-1
    """
    from mzledger import plans
    from mzledger.plans.document import plan_blocks
    from mzledger.plans.status import overview, status_of
    from mzledger.reports.sections.plans import overview_table, status_blocks
    from mzledger.text.blocks import Heading

    views = open_views(at)
    entry = None if plan is None else plans.registered(views, plans.name_of(plan))
    listed = [row for row in overview(views) if entry is None or row["plan"] == entry.plan.name]
    if entry is None:
        if output_format in ("json", "csv"):
            print_dicts(listed, output_format, ["plan"])
        elif listed:
            print_blocks([overview_table(listed)], output_format)
        else:
            say("No plan is registered. Start one with: mzledger plan new")
        return
    status = status_of(views, entry.plan.name)
    if output_format == "json":
        print_json(listed[0] | asdict(status) | {"body": entry.plan.body()})
    elif output_format == "csv":
        print_dicts(status.progress, output_format, ["plan"])
    else:
        done = [Heading("Planned against done"), overview_table(listed), *status_blocks(status)]
        print_blocks([*plan_blocks(entry), *done], output_format)


@command.command("amend")
@click.argument("plan")
@click.argument("file", type=existing_file, required=False)
@click.option("--author", required=True, help="Who amends the plan.")
@click.option("--reason", required=True, help="What changes, and why.")
@stamp_options
@ledger_option
def amend(plan: str, file: Path | None, author: str, reason: str, **stamping: Any) -> None:
    """Add a dated note or a revised version to a plan.

    FILE is the revised plan; PLAN may also be that file. Until the plan's first episode starts, a revision
    replaces it. After that, an amendment is marked post hoc and shown with the plan, but changes neither
    what is run nor the verdict. A revision needs a timestamp or cosignature of its own.

    \b
    Example:
      mzledger plan amend gate-1 gate-1.toml --author ops --reason "add the go arm"
    """
    from mzledger import plans
    from mzledger.plans.status import amendments_of
    from mzledger.reports.sections.plans import amendment_text

    ledger, name = open_ledger(), plans.name_of(plan)
    revised = file or (Path(plan) if name != plan else None)
    _check_stamping(ledger, **stamping)
    receipt = plans.amend(ledger, name, author=author, reason=reason, revised=revised)
    if receipt.appended:
        print_text(amendment_text(amendments_of(ledger.views(receipt.size), name)[-1]))
    else:
        print_text("The same amendment is on record already. To repeat it, give another reason.")
    if revised:
        _warn(plans.read_plan(ledger, revised), ledger, revised)
    _stamp(ledger, name, **stamping)


command.add_command(power)
