"""`votesift theory`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from votesift.cli.columns import say_columns
from votesift.cli.terminal import say
from votesift.errors import SettingsError
lazy from votesift.files import output_file
lazy from votesift.report.spreadsheet import write_csv
lazy from votesift.theory import curves
lazy from votesift.theory.curves import Figure, table
lazy from votesift.theory.detectability import ring_size, workunits_until_detectable
lazy from votesift.theory.probabilities import STRATEGIES, Parameters, Probabilities

commands = typer.Typer()

Strategy = Literal[
    "unconditional", "conditional", "unconditional-camouflage", "conditional-camouflage"
]


@commands.command(epilog="Example: votesift theory --hosts 5000 --pm 0.02 --plot theory.svg")
def theory(
    m: Annotated[
        int | None, typer.Option(help="A workunit goes to 2m - 1 hosts.", show_default="2")
    ] = None,
    pm: Annotated[
        float | None, typer.Option(help="Share of hosts that collude.", show_default="0.05")
    ] = None,
    pf: Annotated[
        float | None, typer.Option(help="How often an honest host fails.", show_default="0.0034")
    ] = None,
    pb: Annotated[
        float | None, typer.Option(help="How often camouflage attacks.", show_default="0.5")
    ] = None,
    strategy: Annotated[Strategy | None, typer.Option(help="Show only this one.")] = None,
    hosts: Annotated[int, typer.Option(help="Hosts in the project.")] = 1_000,
    recall: Annotated[float, typer.Option(help="Share of the ring to be found.")] = 0.9,
    against: Annotated[
        Literal["pm", "pb"] | None, typer.Option(help="Vary this from 0 to 1.")
    ] = None,
    figure: Annotated[
        int | None, typer.Option(min=1, max=11, help="Start from this figure of the paper.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the curves into this SVG file.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the table into this file.")] = None,
) -> None:
    """Compute how a ring shows in the votes, and how soon.

    Gives Staab and Engel's minority and coincidence probabilities, and about how many workunits a
    project needs before the ring can be detected.
    """
    if plot and plot.suffix.lower() != ".svg":
        raise SettingsError(f"Plots are SVG. Give --plot a name like {plot.stem}.svg.")
    chosen = (
        curves.PAPER_FIGURES[figure] if figure else curves.Figure(STRATEGIES, Parameters(), None)
    )
    given: dict[str, Any] = {"m": m, "pm": pm, "pf": pf, "pb": pb}
    chosen = replace(
        chosen,
        strategies=[strategy] if strategy else chosen.strategies,
        parameters=replace(chosen.parameters, **{k: v for k, v in given.items() if v is not None}),
        against=against or chosen.against,
    )
    detectability = [] if chosen.against else _detectability(chosen, hosts, recall)
    _tell_probabilities(chosen)
    if detectability:
        _tell_detectability(detectability, chosen, hosts, recall)
    if csv:
        with output_file(csv) as draft:
            write_csv(curves.table(chosen), draft)
        say(f"\nWrote {csv}")
    if plot:
        with output_file(plot) as draft:
            draft.write_text(curves.plot(chosen), "utf-8")
        say(f"\nWrote {plot}")


def _tell_probabilities(figure: Figure) -> None:
    fixed = (f"{k} = {v:g}" for k, v in vars(figure.parameters).items() if k != figure.against)
    say(f"Probabilities for {', '.join(fixed)} (pb is for camouflage only)\n")
    axis = [figure.against] if figure.against else []
    gap = [""] * len(axis)
    say_columns(
        ["", *gap, "minority", "minority", "coincide", "coincide", "coincide"],
        ["strategy", *axis, "colluder", "honest", "colluders", "honest", "mixed"],
        *(
            [
                row["strategy"],
                *(f"{row[name]:.1f}" for name in axis),
                *(f"{row[name]:.6f}" for name in Probabilities._fields),
            ]
            for row in table(figure, points=11).iter_rows(named=True)
        ),
    )


def _detectability(figure: Figure, hosts: int, recall: float) -> list[list[str]]:
    rows = []
    for strategy in figure.strategies:
        found = workunits_until_detectable(strategy, figure.parameters, hosts, recall)
        numbers = (found.workunits, found.votes_per_host) if found else ()
        rows.append([strategy, *([_roughly(number) for number in numbers] or ["never", ""])])
    return rows


def _tell_detectability(rows: list[list[str]], figure: Figure, hosts: int, recall: float) -> None:
    size = ring_size(figure.parameters, hosts)
    say(f"\nTo find {recall:.0%} of a ring of {size:,} among {hosts:,} hosts takes about\n")
    say_columns(["strategy", "workunits", "votes per host"], *rows)
    if any("never" in row for row in rows):
        say("\nNever: the ring is too small to attack, attacks less often than honest hosts fail,")
        say("or holds half of the votes. Only spot checks can show it.")
    say("\nThis assumes equally active hosts, paired at random. To try your project's own shape,")
    say("use `votesift simulate` and `votesift evaluate`.")


def _roughly(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.15g}"
