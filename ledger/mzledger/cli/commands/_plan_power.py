"""`mzledger plan power`."""

from typing import Any

import click

from mzledger.cli.options import field_options, format_option, ledger_option, open_views
from mzledger.cli.output import print_dicts, say
from mzledger.cli.progress import shown_progress


def _counts(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    counts = [click.IntRange(1)(part) for part in text.replace(",", " ").split()]
    if not 1 <= len(counts) <= 20:
        raise click.BadParameter("give 1 to 20 numbers, as in 10,20,40")
    return counts


def _fraction(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    fraction = click.FLOAT(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    if not 0 <= fraction < 1:
        raise click.BadParameter("give a fraction from 0 up to 1, as in 0.2 or 20%")
    return float(fraction)


@click.command("power")
@click.argument("run")
@click.option("--subject", required=True, metavar="ARM", help="The arm under test.")
@click.option(
    "--rule",
    type=click.Choice(["two-of-three", "works-more", "fewer-tokens"], case_sensitive=False),
    default="two-of-three",
    help="The decision rule that the plan will register.",
)
@click.option(
    "--margin", callback=_fraction, metavar="FRACTION", help="How far the pass rate may trail. Default: 10%."
)
@click.option(
    "--difference",
    callback=_fraction,
    metavar="FRACTION",
    help="Assumed lead over the best other arm on each metric, such as 20%; for works-more, in points of "
    "pass rate. Default: the pilot's.",
)
@field_options("The {} to use, if the pilot run has several.", "family", "model")
@click.option("--tasks", default="10,20,40,80", callback=_counts, help="Task counts to try.")
@click.option("--seeds", default="5,10,30", callback=_counts, help="Seed counts to try.")
@click.option("--target", default="80%", callback=_fraction, help="Power to aim for: the chance of a pass.")
@click.option("--simulations", type=click.IntRange(20, 10_000), default=200, help="Simulations for each row.")
@click.option("--random-seed", type=click.IntRange(0), default=0, help="Seed for the simulations.")
@format_option
@ledger_option
def power(
    run: str,
    subject: str,
    family: str | None,
    model: str | None,
    rule: str,
    margin: float | None,
    target: float,
    output_format: str,
    **design: Any,
) -> None:
    """Estimate the tasks and seeds needed to detect a difference.

    Simulates benchmarks from the results of the pilot RUN. Each row gives the fraction of them in which
    the arm under test wins on each metric, and in which the plan passes.

    \b
    Example:
      mzledger plan power pilot-2 --subject mzizi --difference 20%
      mzledger plan power pilot-2 --subject mzizi --rule works-more --difference 10%
    """
    from pydantic import ValidationError

    from mzledger.plans import Decision
    from mzledger.statistics.pilot import pilot_of
    from mzledger.statistics.power import advice, estimate_power
    from mzledger.validation_errors import describe_keys

    try:
        decision = Decision.model_validate({"rule": rule} | ({} if margin is None else {"margin": margin}))
    except ValidationError as error:
        raise click.UsageError(f"--{describe_keys(error)}") from None
    pilot = pilot_of(open_views(), run, subject, family=family, model=model)
    with shown_progress() as progress:
        designs = estimate_power(pilot, decision=decision, progress=progress, **design)
    print_dicts([each.as_row() for each in designs], output_format)
    say("\n".join(advice(pilot, designs, target, decision)))
