"""The options that describe a game between a master and its workers."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from votesift.errors import SettingsError
lazy from votesift.incentives.game import Game, Payoffs
lazy from votesift.incentives.master import MasterRule

# typer evaluates a command's annotations. Behind an alias, this one loads no NumPy for --help.
type ChosenGame = Game


def takes_game(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a game, with the options that build it."""
    shared = inspect.signature(_game).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def with_options(**options: Any) -> None:
        command(_game(**{name: options.pop(name) for name in shared}), **options)

    parameters = [*own, *shared.values()]
    with_options.__dict__["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def _game(
    workers: Annotated[
        int | None, typer.Option(min=1, max=100_001, help="n, an odd number.", show_default="9")
    ] = None,
    aspiration: Annotated[
        str, typer.Option(help="a_i: the pay a worker expects; or one each, as 0.1,0.1,0.4.")
    ] = "0.1",
    reward: Annotated[float, typer.Option(help="WB_Y: for an accepted answer.")] = 1.0,
    punishment: Annotated[float, typer.Option(help="WP_C: for being caught cheating.")] = 0.0,
    task_cost: Annotated[float, typer.Option(help="WC_T: what computing costs a worker.")] = 0.1,
    reward_cost: Annotated[
        float | None,
        typer.Option(help="MC_Y: what a reward costs the master.", show_default="the reward"),
    ] = None,
    audit_cost: Annotated[float, typer.Option(help="MC_A: what an audit costs.")] = 1.0,
    wrong_cost: Annotated[float, typer.Option(help="MP_W: loss from a wrong answer.")] = 0.0,
    right_benefit: Annotated[float, typer.Option(help="MB_R: gain from a right answer.")] = 0.0,
    learning_rate: Annotated[float, typer.Option(help="alpha_w: of the workers.")] = 0.1,
    master_learning_rate: Annotated[
        float | None, typer.Option(help="alpha_m.", show_default="the workers'")
    ] = None,
    tolerance: Annotated[float, typer.Option(help="tau: tolerated share of cheaters.")] = 0.5,
    floor: Annotated[float, typer.Option(help="The least audit probability.")] = 0.01,
    audit_probability: Annotated[
        float | None, typer.Option(help="At the start.", show_default="0.5, or a higher floor")
    ] = None,
    cheat_probability: Annotated[float, typer.Option(help="At the start.")] = 0.5,
) -> ChosenGame:
    return Game(
        aspirations=_aspirations(aspiration, workers),
        payoffs=Payoffs(
            reward=reward,
            punishment=punishment,
            task_cost=task_cost,
            reward_cost=reward if reward_cost is None else reward_cost,
            audit_cost=audit_cost,
            wrong_cost=wrong_cost,
            right_benefit=right_benefit,
        ),
        master=MasterRule(
            learning_rate if master_learning_rate is None else master_learning_rate,
            tolerance,
            floor,
        ),
        worker_learning_rate=learning_rate,
        first_audit_probability=max(0.5, floor) if audit_probability is None else audit_probability,
        first_cheat_probability=cheat_probability,
    )


def _aspirations(text: str, workers: int | None) -> tuple[float, ...]:
    try:
        aspirations = tuple(map(float, text.split(",")))
    except ValueError:
        raise SettingsError(f"--aspiration takes numbers such as 0.1,0.4, not {text!r}.") from None
    if len(aspirations) == 1:
        return aspirations * (workers or 9)
    if workers not in (None, len(aspirations)):
        raise SettingsError(
            f"--aspiration lists {len(aspirations)} values for {workers} workers. "
            "Give one for all, or one for each."
        )
    return aspirations
