"""`votesift incentives simulate` and `votesift incentives advise`."""

from pathlib import Path
from typing import Annotated

import typer

from votesift.cli.columns import say_columns
from votesift.cli.game_options import ChosenGame, takes_game
from votesift.cli.terminal import say
from votesift.errors import SettingsError
lazy from votesift.incentives.bounds import Bound, bounds, least_reward, theorem_1_unmet
lazy from votesift.incentives.dynamics import Course, play
lazy from votesift.incentives.game import figure_1_panels
lazy from votesift.incentives.output import Outcome, outcome, write_games

incentives = typer.Typer(
    help="Work out the rewards and audits that keep workers honest.",
    epilog="Example: votesift incentives advise --reward 1 --task-cost 0.1",
    no_args_is_help=True,
)
commands = typer.Typer()
commands.add_typer(incentives, name="incentives")

Runs = Annotated[int, typer.Option(help="Independent runs to average over.")]
Rounds = Annotated[int, typer.Option(help="Rounds in each run.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same runs.")]

_OUTCOME_LABELS = {
    "runs_converged": "runs that converged",
    "rounds_to_converge": "rounds to converge, mean",
    "rounds_to_converge_standard_error": "  its standard error",
    "rounds_to_converge_95th_percentile": "rounds to converge, 95th percentile",
    "audits_to_converge": "audits until then",
    "wrong_answers_to_converge": "wrong answers accepted until then",
    "cost_to_converge": "master's net cost until then",
    "total_cost": "master's net cost over all rounds",
    "last_round_cost": "master's net cost in the last round",
    "last_audit_probability": "audit probability at the end",
}


@incentives.command(epilog="Example: votesift incentives simulate --figure-1 --out figure-1")
@takes_game
def simulate(
    game: ChosenGame,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the figure, the rounds and a vote log.")
    ] = None,
    figure_1: Annotated[
        bool, typer.Option("--figure-1", help="Play the paper's Figure 1 (a), (b) and (c).")
    ] = False,
    runs: Runs = 1_000,
    rounds: Rounds = 1_000,
    seed: Seed = 0,
) -> None:
    """Play an auditing master against workers who learn from their pay.

    Follows Algorithms 1 and 2 of Christoforou et al., and gives the time until no covered worker
    cheats, and what the master pays.
    """
    games = figure_1_panels(game) if figure_1 else {"": game}
    if figure_1 and game not in games.values():
        raise SettingsError("--figure-1 sets the reward and the learning rates. Leave them out.")
    played = {name: (each, play(each, runs, rounds, seed)) for name, each in games.items()}
    outcomes = [outcome(course) for _, course in played.values()]
    say(f"{runs:,} runs of {rounds:,} rounds with {game.workers:,} workers\n")
    say_columns(
        *([["", *(f"({name})" for name in games)]] if figure_1 else []),
        *(
            [label, *(_number(getattr(each, field)) for each in outcomes)]
            for field, label in _OUTCOME_LABELS.items()
        ),
    )
    if any(each.runs_converged < runs for each in outcomes):
        say("\nSome runs did not converge, and the figures until convergence leave them out.")
        say("Raise --rounds, or ask `votesift incentives advise` whether they ever will.")
    if out:
        write_games(played, out)
        say(f"\nWrote {out}: figure.svg, rounds.csv, and the first run as votes.csv and checks.csv")


@incentives.command(
    epilog="Example: votesift incentives advise --reward 0.3 --punishment 1 --floor 0.8"
)
@takes_game
def advise(
    game: ChosenGame,
    risk: Annotated[
        float, typer.Option(help="Theorem 4's epsilon_1: the chance of a late first audit.")
    ] = 0.05,
    runs: Runs = 1_000,
    rounds: Rounds = 1_000,
    seed: Seed = 0,
) -> None:
    """Say whether given payoffs end cheating, and how soon."""
    promised, course = bounds(game, risk), play(game, runs, rounds, seed)
    holds = "holds" if game.majority_is_covered else "does not hold"
    say(
        f"Theorem 1's condition {holds}: a reward of {game.payoffs.reward:.12g} covers the "
        f"aspiration and task cost of {game.covered.sum():,} of {game.workers:,} workers."
    )
    say(f"The least reward that covers a majority is {least_reward(game):.12g}.")
    say(f"\nSimulated: {_simulated(outcome(course))}")
    if unmet := theorem_1_unmet(game):
        say(f"\nCheating may never end, and no bound applies. That needs {'; and '.join(unmet)}.")
        return
    say()
    for bound in promised:
        say(f"{bound.name}: {_promise(bound, course)}")


def _simulated(result: Outcome) -> str:
    told = (
        f"{result.runs_converged:,} of {result.runs:,} runs converged in {result.rounds:,} rounds"
    )
    if result.rounds_to_converge is None:
        return f"{told}."
    return f"{told}, after {_number(result.rounds_to_converge)} rounds on average."


def _promise(bound: Bound, course: Course) -> str:
    if bound.log10_rounds is None:
        return f"does not apply. It needs {'; and '.join(bound.unmet)}."
    exponent, rest = divmod(round(bound.log10_rounds, 9), 1)
    rounds = f"{10**rest:.3g}e{exponent:.0f}" if exponent >= 9 else _number(10**bound.log10_rounds)
    if bound.probability is None:
        return f"at most {rounds} rounds on average."
    within = (course.converged_in <= 10 ** min(bound.log10_rounds, 9)).mean()
    return (
        f"at most {rounds} rounds with probability {bound.probability:.3g} or more "
        f"(simulated: {within:.3g})."
    )


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{round(value, 4):.4g}"
