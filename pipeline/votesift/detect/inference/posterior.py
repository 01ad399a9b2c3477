"""What a fit says about single votes, also in the workunits that it had no need to weigh."""

from dataclasses import replace

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.layout import MINOR, UNSEEN, Polled, lay_out
from votesift.detect.inference.em import Fit
from votesift.detect.inference.m_step import UNEQUAL_SLIPS
from votesift.detect.model.parameters import BLIND, COMPUTES, Model
from votesift.detect.model.workunit import (
    EQUAL_SLIP_PAIRS,
    LOG_LIKELIHOOD,
    SLIP_PAIRS,
    Verdicts,
    weigh_polls,
)

WEIGHED_VOTES = pl.Schema(
    {
        "row": pl.Int64,  # in the ballots
        "workunit": pl.Int64,
        "host": pl.UInt32,
        "p_correct": pl.Float64,
        "p_faked": pl.Float64,
        "ring": pl.Int16,  # the likeliest to have faked it
        "accepted": pl.Boolean,
    }
)
_MANY_COINCIDENCES = 50
_NO_COINCIDENCE, _IMMATERIAL = 0.01, 1e-3  # imagined pairs; a rate
_CLEARLY = 5.0  # in log likelihood
_WORTH_WEIGHING = 0.01  # chance that every voter of a unanimous workunit is unsound


def without_chance_coincidences(evidence: Evidence, fit: Fit) -> Fit:
    """Take slips not to coincide, unless that explains the log clearly worse.

    Else two faulty hosts that were both right would be the only proof that they were both wrong.
    """
    world, totals = fit.model.world, fit.tally.totals
    rarely = _NO_COINCIDENCE / (totals[SLIP_PAIRS] + UNEQUAL_SLIPS)
    if totals[EQUAL_SLIP_PAIRS] > _MANY_COINCIDENCES or world.coincidence < _IMMATERIAL:
        return fit
    model = Model(world._replace(coincidence=rarely), fit.model.rings)
    fitted, without = (
        weigh_polls(evidence.polled.polls, it, fit.cavity) for it in (fit.model, model)
    )
    if fitted.tally.totals[LOG_LIKELIHOOD] - without.tally.totals[LOG_LIKELIHOOD] > _CLEARLY:
        return fit
    return replace(fit, model=model, verdicts=without.verdicts)


def weigh_votes(evidence: Evidence, fit: Fit, wanted: Flags) -> pl.DataFrame:
    """The votes of the `wanted` workunits, but for those that are beyond doubt."""
    ballots = evidence.ballots
    nature = (fit.nature @ fit.model.world.natures).astype(np.float32)
    unsound = np.maximum(fit.membership.sum(1), 1 - nature[:, COMPUTES])
    doubtful = ~ballots.unanimous | (ballots.product_by_workunit(unsound) > _WORTH_WEIGHING)
    doubtful[evidence.polled.workunit] = False
    rest = lay_out(ballots, np.flatnonzero(doubtful & wanted))
    nature[:, BLIND] *= ballots.answers.favourite >= 0
    belief = np.hstack([nature, fit.membership * (1 - 1e-6)], dtype=np.float32)
    verdicts = weigh_polls(rest.polls, fit.model, belief[rest.polls.host]).verdicts
    votes = pl.concat([_as_table(evidence.polled, fit.verdicts), _as_table(rest, verdicts)])
    votes = votes.filter(wanted[votes["workunit"].to_numpy()])
    return votes.with_columns(accepted=ballots.accepted[votes["row"].to_numpy()])


def _as_table(polled: Polled, verdicts: Verdicts) -> pl.DataFrame:
    slot = polled.polls.slot
    p_correct = verdicts.correct[polled.poll, slot.clip(max=UNSEEN)] * (slot != MINOR)
    return pl.DataFrame(
        {
            "row": polled.row,
            "workunit": polled.workunit[polled.poll],
            "host": polled.polls.host,
            "p_correct": p_correct.clip(0, 1).astype(np.float64),
            "p_faked": verdicts.faked.astype(np.float64),
            "ring": verdicts.faked_by,
        }
    )
