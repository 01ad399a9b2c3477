"""New parameters from the expected counts of a sweep (the M step of EM)."""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.votes import ERAS
from votesift.detect.inference.steps import fit_steps
from votesift.detect.model import attacks
from votesift.detect.model import workunit as counted
from votesift.detect.model.host import HostBeliefs
from votesift.detect.model.parameters import SITUATIONS, Model, Rings, World, as_slips, typical_slip
from votesift.detect.model.workunit import Tally

# Slips are taken to coincide rarely until the log shows otherwise: as if these pairs had been seen.
_EQUAL_SLIPS, UNEQUAL_SLIPS = 0.02, 15.0
_IMAGINED_HOSTS = 4.0  # spread over the natures, so that no kind of faulty host is ruled out
_STEADY = 0.85
_PRIOR_ROUNDS = 8
_MOST_PER_SEEN = 1.5
_LEAST_ATTACK, _LEAST_ACTIVITY, _MOST = 1e-4, 2e-3, 0.999


def log_prior(world: World) -> float:
    return float(UNEQUAL_SLIPS * np.log1p(-world.coincidence))


def calm_log_likelihood(evidence: Evidence, world: World) -> float:
    """What the calm workunits cost for not having tripped anybody up."""
    ordinary, hard = _calm_odds(evidence, world)
    counts = evidence.calm_counts
    usual = evidence.ballots.answers.usual
    voters = counts.by_size @ np.arange(counts.by_size.shape[1])
    by_kind = counts.by_host.sum(0) * counts.by_size.sum() / max(voters.sum(), 1)
    answers = by_kind @ np.log(world.truth[[-1, usual]]) if len(world.truth) > 1 else 0
    return float(np.sum(counts.by_size * np.log(ordinary + hard)) + answers)


def estimate_priors(evidence: Evidence, model: Model, hosts: HostBeliefs, seen: Floats) -> Model:
    """The shares of the natures and the rings. Their EM is slow but cheap, so it runs often.

    An idle member looks like a sound host, so an unbounded ring could swallow them all. It is
    held to a multiple of the hosts that were `seen` faking.
    """
    world, natures = model.world, len(model.world.natures)
    prior = np.concatenate([world.nature_prior, model.rings.prior]).astype(np.float32)
    imagined = np.where(np.arange(len(prior)) < natures, _IMAGINED_HOSTS / natures, 1e-3)
    for _ in range(_PRIOR_ROUNDS):
        counts = prior * ((1 / (hosts.likelihood @ prior)) @ hosts.likelihood) + imagined
        counts[natures:] = counts[natures:].clip(max=_MOST_PER_SEEN * (seen + 1))
        prior = (counts / counts.sum()).astype(np.float32)
    bad = ((hosts.bad_spells + 0.05) / evidence.spell_count).clip(1e-7, 0.2)
    return Model(
        world._replace(nature_prior=prior[:natures].astype(np.float64), bad_spell_prior=bad),
        model.rings._replace(prior=prior[natures:].astype(np.float64)),
    )


def estimate_world(evidence: Evidence, world: World, tally: Tally) -> World:
    totals, calm = tally.totals, evidence.calm_counts.by_size
    ordinary, hard = _calm_odds(evidence, world)
    calm_hard = calm * hard / (ordinary + hard)
    polls = np.bincount(evidence.polled.polls.era, minlength=ERAS)
    ambiguous = (totals[counted.AMBIGUOUS_POLLS] + 1) / (polls.sum() + 5) * (world.ambiguous > 0)
    clear = polls * (1 - ambiguous) + calm.sum(1)
    tripped = totals[counted.TRIPPED] + 1
    not_tripped = totals[counted.NOT_TRIPPED] + calm_hard.sum(0) @ np.arange(calm.shape[1]) + 1
    equal = totals[counted.EQUAL_SLIP_PAIRS] + _EQUAL_SLIPS
    slip_pairs = totals[counted.SLIP_PAIRS] + _EQUAL_SLIPS + UNEQUAL_SLIPS
    answers = evidence.ballots.answers
    truth = tally.truth + 0.5 if answers.few else answers.winning_share
    return world._replace(
        hard=fit_steps(tally.hard + calm_hard.sum(1), clear).clip(1e-5, 0.9),
        hard_slip=float(
            np.clip(tripped / (tripped + not_tripped), 0.2, 0.5 if answers.few else 0.95)
        ),
        ambiguous=float(min(ambiguous, 0.9)),
        coincidence=float(min(equal / slip_pairs, 0.95)),
        truth=truth / truth.sum(),
        slips=as_slips(
            tally.slips + 2 * as_slips(np.tile(tally.slips.sum(0) + 0.1, (len(truth), 1)))
        ),
    )


def estimate_rings(world: World, rings: Rings, tally: Tally) -> Rings:
    chances = tally.conduct[:, :, attacks.CHANCES : attacks.CHANCES + SITUATIONS]
    made = tally.conduct[:, :, attacks.ATTACKS : attacks.ATTACKS + SITUATIONS]
    relative = rings.attack / rings.attack.max(1, keepdims=True)
    activity = np.empty_like(rings.activity)
    for ring in range(len(activity)):
        rate = fit_steps(made[ring].sum(1), chances[ring] @ relative[ring]) + 1e-12
        # In a huge log even a trifling step is significant, and steps are slower to weigh.
        steady = rate.min() > _STEADY * rate.max()
        activity[ring] = 1 if steady else (rate / rate.max()).clip(_LEAST_ACTIVITY)

    total = tally.conduct.sum(1).T
    typical = typical_slip(world)
    sheet = (total[attacks.SHEET : attacks.SHEET + 3].T + 0.1) * (rings.sheet > 0)
    joined, held_back = total[attacks.JOINED], total[attacks.HELD_BACK]
    slip = (total[attacks.IDLE_SLIPS] + 5 * typical) / (total[attacks.IDLE_VOTES] + 5)
    return rings._replace(
        attack=_attack_rates(made.sum(1), np.einsum("res,re->rs", chances, activity)),
        activity=activity,
        join=((joined + 0.9) / (joined + held_back + 1)).clip(0.02, _MOST),
        spoil=((total[attacks.SPOILED] + 2 * typical) / (held_back + 2)).clip(1e-4, _MOST),
        slip=slip.clip(1e-4, 0.5),
        sheet=sheet / sheet.sum(1, keepdims=True),
    )


def _attack_rates(made: Floats, chances: Floats) -> Floats:
    """A ring is no shyer when it holds more replicas, and where unobserved it does as before."""
    rates = np.empty_like(made)
    for ring in range(len(made)):
        pools: list[tuple[float, float, int]] = []
        for attacks_made, trials in zip(made[ring], chances[ring], strict=True):
            before = pools[-1][0] / pools[-1][1] if pools else 0.5
            pools.append((attacks_made + 0.5 * before, trials + 0.5, 1))
            while len(pools) > 1 and pools[-1][0] / pools[-1][1] < pools[-2][0] / pools[-2][1]:
                last, previous = pools.pop(), pools.pop()
                pools.append((last[0] + previous[0], last[1] + previous[1], last[2] + previous[2]))
        rates[ring] = [hits / trials for hits, trials, span in pools for _ in range(span)]
    return rates.clip(_LEAST_ATTACK, _MOST)


def _calm_odds(evidence: Evidence, world: World) -> tuple[Floats, Floats]:
    """Era x voters: the chance that a workunit is ordinary, and that it is hard yet trips none."""
    voters = np.arange(evidence.calm_counts.by_size.shape[1])
    hard = world.hard[:, None]
    return 1 - hard, hard * (1 - world.hard_slip) ** voters
