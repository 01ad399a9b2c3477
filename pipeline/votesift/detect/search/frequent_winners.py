"""A candidate ring from the hosts that win too many disputes together.

A conditional ring that is very large, or whose pairs hardly ever meet twice, makes no cluster in
the graph. It still shows in a sketch of the model that is cheap enough to start with no hint:
disputes alone, and the chances that the ring let go by as one average.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints, meanwhile
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import MOST_VOTERS, UNSEEN
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.inference.em import Fit, explained_factors
from votesift.detect.inference.steps import fit_steps
from votesift.detect.model.parameters import COMPUTES

_STARTS = ((0.25, 0.5), (0.04, 0.9))  # the ring's share of the hosts, and its chance of an attack
_SWEEPS = 14
_BUSY, _LEAST_SPAN = 1.12, 4  # times the disputes of the quietest time bins; time bins
_NOBODY: tuple[float, Ints] = (0.0, np.zeros(0, np.int64))
_MOST_SHARE = 0.6
_RARE_COINCIDENCE = 0.01
_LEAST_LEFT = 0.1  # of a host's failure rate, once the ring's wins are taken out of it


@dataclass(frozen=True)
class _Disputes:
    """Factors in which a majority beat a rival result."""

    winner: Ints  # the hosts, each with its dispute in `won`
    won: Ints
    rival: Ints  # the hosts that gave the leading loser's result, each with its dispute in `lost`
    lost: Ints
    hard: Floats  # by dispute: the chance that a hard workunit tripped the rivals up
    scale: Floats  # by dispute: how rarely errors coincide as the rivals' did, inverted

    def by_accident(self, error: Floats) -> Floats:
        all_error = np.exp(np.bincount(self.lost, np.log(error)[self.rival], len(self.hard)))
        return all_error + self.hard


class _Chances:
    """The ways in which members could make a majority short of all, by their share of the votes.

    The sketch does not ask whether losers are members, so neither does this count.
    """

    def __init__(self, workunits: Floats) -> None:
        """`workunits` is by number of voters."""
        self.votes = float(workunits @ np.arange(len(workunits)))
        ways = np.zeros(len(workunits))
        for voters in np.flatnonzero(workunits).tolist():
            for members in range(voters // 2 + 1, voters):
                ways[members] += workunits[voters] * float(comb(voters, members))
        count = np.polynomial.Polynomial(np.trim_zeros(ways, "b"))
        self._derivatives = [count.deriv(order) for order in range(3)]

    def at(self, held: float) -> list[float]:
        """Their number, and its first two derivatives."""
        return [float(derivative(held)) for derivative in self._derivatives]


def frequent_winners(graph: FactorGraph, fit: Fit, taken: Flags) -> tuple[float, Ints]:
    """The sketch's gain in log likelihood, and its likeliest members."""
    data = graph.data
    error = 1 - fit.profile @ fit.model.null.profiles[:, COMPUTES].astype(np.float32)
    error = np.where(fit.membership.sum(1) > 0.5, 0.5, error.clip(1e-4))
    sizes = np.bincount(data.size[data.unanimous | data.answers.few])[: MOST_VOTERS + 1]
    sizes[:2] = 0
    if not sizes[3:].any():
        return _NOBODY
    workunits = sizes * data.compared.sum() / (sizes @ np.arange(len(sizes)))

    best = _NOBODY
    for time_bins in _spans(graph, fit):
        disputes = _find_disputes(graph, fit, error, taken, time_bins)
        votes, chances = (
            data.compared * ~taken * time_bins.mean(),
            _Chances(workunits * time_bins.mean()),
        )
        starts = _STARTS if len(disputes.hard) else ()
        for sketch in [meanwhile(_sketch, disputes, error, votes, chances, *it) for it in starts]:
            gain, belief = sketch.result()
            if gain > best[0]:
                likeliest = np.argsort(-belief, kind="stable")[: round(belief.sum())]
                best = gain, np.sort(likeliest[belief[likeliest] > 1.5 * belief.mean()])
    return best


def _spans(graph: FactorGraph, fit: Fit) -> list[Flags]:
    """All time bins, and those with more disputes, where a ring that starts or stops shows."""
    factors = graph.layout.factors
    disputed = (factors.classes > 1) & ~explained_factors(graph, fit)
    time_bin = factors.cell % TIME_BINS
    workunits = graph.unanimous_counts.by_size.sum(1).reshape(-1, TIME_BINS).sum(0)
    workunits += np.bincount(time_bin, minlength=TIME_BINS)
    rate = fit_steps(np.bincount(time_bin[disputed], minlength=TIME_BINS) + 0.0, workunits)
    busy = rate > _BUSY * np.quantile(rate, 0.1)
    return [np.ones(TIME_BINS, np.bool_), *[busy] * bool(_LEAST_SPAN <= busy.sum() < TIME_BINS)]


def _find_disputes(
    graph: FactorGraph, fit: Fit, error: Floats, taken: Flags, time_bins: Flags
) -> _Disputes:
    factors, factor, null = graph.layout.factors, graph.layout.factor, fit.model.null
    voters, leads = np.diff(factors.start), factors.result_class == 0
    # Where losers cannot be compared, they may all have given one result.
    rival = np.where(
        factors.classes[factor] > 1, factors.result_class == 1, factors.result_class == UNSEEN
    )

    def count(votes: Flags) -> Ints:
        return np.bincount(factor[votes], minlength=len(voters))

    winners, rivals = count(leads), count(rival)
    chosen = (2 * winners > voters) & (rivals > 0) & (count(leads & taken[factors.host]) == 0)
    chosen &= (
        (factors.planned > 0.2) & (factors.ruled_out & 2 == 0) & ~explained_factors(graph, fit)
    )
    chosen &= time_bins[factors.cell % TIME_BINS]
    place = np.cumsum(chosen) - 1
    leads &= chosen[factor]
    rival &= chosen[factor]

    # Further losers must have erred in any latent state, which a hard workunit makes likelier.
    further = chosen[factor] & ~leads & ~rival
    further_error = np.bincount(factor[further], np.log(error[factors.host[further]]), len(voters))
    hard_error = null.hard_error[factors.stratum]
    tripped = np.log(hard_error) * (voters - winners) + np.log1p(-hard_error) * winners
    hard = null.hard[factors.cell] * np.exp((tripped - further_error).clip(max=30))
    hard += null.base_error[factors.stratum] ** rivals.clip(1)
    coinciding = (rivals - 1).clip(0, 4) * (factors.classes > 1) * (not graph.data.answers.few)
    scale = (
        factors.planned
        / null.coincidence.clip(1e-3, _RARE_COINCIDENCE)[factors.stratum] ** coinciding
    )
    return _Disputes(
        factors.host[leads], place[factor[leads]], factors.host[rival], place[factor[rival]],
        hard[chosen], scale[chosen],
    )  # fmt: skip


def _sketch(
    disputes: _Disputes,
    error: Floats,
    votes: Floats,
    chances: _Chances,
    share: float,
    attack: float,
) -> tuple[float, Floats]:
    """Belief propagation with EM. Returns the Bethe estimate of the gain, and the beliefs."""
    winner, won, part = disputes.winner, disputes.won, votes / chances.votes
    before, size = disputes.by_accident(error), np.bincount(won)
    belief = share * (votes > 0)
    message: Floats = np.zeros(len(winner))
    odds, held = np.full(len(votes), np.log(share / (1 - share))), share
    gain = -np.inf
    for sweep in range(_SWEEPS):
        outvoted = attack * chances.at(held)[0] / chances.votes / (1 - held) * (1 - belief)
        own_error = np.maximum(error - outvoted, _LEAST_LEFT * error)
        accident = disputes.by_accident(own_error)
        log_member = -_softplus(message - odds[winner])
        log_attack: Floats = np.log(attack * disputes.scale / accident) + np.bincount(
            won, log_member
        )
        message = _softplus(log_attack[won] - log_member)
        from_wins = np.log(share / (1 - share)) + np.bincount(winner, message, len(votes))

        # The more votes the ring holds, the more chances each member let go by: solve by Newton.
        for _ in range(2):
            _, slope, curve = chances.at(held)
            odds = from_wins - attack * slope * part
            belief = (votes > 0) / (1 + np.exp(-odds.clip(-60)))
            feedback = attack * curve * (part**2 @ (belief * (1 - belief)))
            step = (part @ belief - held) / (1 + feedback)
            held = float(np.clip(held + step, max(held / 3, 1e-6), min(3 * held, _MOST_SHARE)))

        explained, had = (
            _softplus(log_attack).astype(np.float64),
            chances.at(float(part @ belief))[0],
        )
        previous, gain = (
            gain,
            (
                (1 - size) @ explained
                + np.sum(_softplus(odds), dtype=np.float64)
                + len(odds) * np.log1p(-share)
                + attack * (slope * (part @ belief) - had)
                + np.log(accident / before).sum()
                + votes @ (error - own_error)
            ),
        )
        if sweep > 3 and abs(gain - previous) < 0.01 * abs(gain) + 1e-5 * len(votes):
            break
        share = float(np.clip(belief.sum() / (votes > 0).sum(), 1e-5, _MOST_SHARE))
        attack = float(np.clip(np.exp(log_attack - explained).sum() / (had + 1e-9), 0.1, 0.95))
    return float(gain), belief


def _softplus(values: Floats) -> Floats:
    """log(1 + exp(x)), several times as fast as `logaddexp`."""
    values = values.astype(np.float32)
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
