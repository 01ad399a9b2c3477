"""The `votesift` program. Commands import the library lazily, so help is instant."""

import io
import sys
from typing import Annotated, NoReturn

import typer

import votesift
from votesift.cli import (
    audit,
    evaluate,
    explain,
    history,
    incentives,
    inspect,
    process,
    repair,
    run,
    simulate,
    stages,
    theory,
)
from votesift.cli.terminal import say
from votesift.errors import SettingsError, VotesiftError
from votesift.passwords import masked

app = typer.Typer(
    help="Find colluding hosts in the vote logs of BOINC projects and crowd work.",
    epilog="Example: votesift run ~/projects/myproject/archives --out audit",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for _module in (
    run,
    inspect,
    explain,
    audit,
    repair,
    history,
    stages,
    simulate,
    evaluate,
    incentives,
    theory,
):
    app.add_typer(_module.commands)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"votesift {votesift.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    process.tune()
    try:
        status = app(prog_name="votesift", standalone_mode=False)
    except typer.TyperException as error:
        usage = io.StringIO()
        error.show(usage)  # type: ignore[attr-defined]
        _fail(usage.getvalue().rstrip(), error.exit_code)
    except (VotesiftError, OSError) as error:
        _fail(f"Error: {error}", 2 if isinstance(error, SettingsError) else 1)
    raise SystemExit(status or 0)


def _fail(message: str, status: int) -> NoReturn:
    """Any error may quote an argument, such as a database's URL in the wrong place."""
    say(masked(message, sys.argv[1:]), error=True)
    raise SystemExit(status) from None
