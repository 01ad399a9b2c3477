"""The sentences that the terminal and the page share. They describe behaviour, never motive."""

from collections.abc import Container

from votesift.aggregate import REASONS
from votesift.aggregate.result_column import ResultFlaw
from votesift.report.phrases import (
    chance,
    counted,
    listed,
    odds,
    period,
    roughly,
    sentence,
    share,
    short,
    some_of,
)
from votesift.report.summary import GroupSummary, Summary
from votesift.report.traits import CommonTrait
from votesift.tables.checks import ErrorRate, SpotChecks
from votesift.tables.findings import GroupKind
from votesift.tables.runs import Change

KIND_NAMES: dict[GroupKind, str] = {
    "ring": "ring",
    "shared_fault": "shared fault",
    "suspect": "suspect group",
}
TRAIT_NAMES = {
    "user": "user",
    "team": "team",
    "os": "OS",
    "cpu": "CPU",
    "gpu": "GPU",
    "platform": "platform",
    "app_version": "app version",
}

_MOST_TRAITS = 4
_MANY_WRONG = 0.001  # of the accepted results
_ALL_CLEAR = "No ring found."
_FLAWS: dict[ResultFlaw, tuple[str, str]] = {  # what is seen, and its likely cause
    "one_value": ("has one value throughout", "a status"),
    "no_dissent": ("never differs within a workunit", "the merged or the right answer"),
    "no_matches": (
        "hardly ever matches within a workunit",
        "an id, a time, or numbers that differ in their last digits",
    ),
}
_RECURRING = (
    "The same answers recur across workunits, so wrong answers match by chance. Agreement was "
    "weighed against that."
)


def headline(summary: Summary) -> str:
    """The answer in one sentence."""
    rings, faults, suspects = summary.rings, summary.shared_faults, summary.verdicts["suspect"]
    if summary.result_flaw and not rings:
        seen, _ = _FLAWS[summary.result_flaw]
        return f"This log shows nothing: {_result_column(summary)} {seen}."
    if summary.method == "coincidence":
        marked = counted(suspects, "host") if suspects else "no host"
        return f"The coincidence method marks {marked} as suspect."
    if rings:
        hosts = counted(summary.verdicts["colluding"], "host")
        if len(rings) == 1:
            return f"A ring of {hosts} returned the same wrong results."
        return f"{hosts} in {len(rings):,} rings returned matching wrong results."
    if faults:
        hosts = _reach(summary)
        if len(faults) == 1:
            return f"No ring found, but a shared fault affects {hosts}."
        return f"No ring found, but {len(faults):,} shared faults affect {hosts}."
    if suspects:
        return f"No ring confirmed, but {counted(suspects, 'host')} {_are(suspects)} suspect."
    if wrong := summary.spot_checks and summary.spot_checks.wrong:
        return f"No ring found, but spot checks found {counted(wrong, 'wrong result')}."
    if too_thin(summary):
        return "No ring found, but this log could hardly have shown one."
    if (wrong := summary.results_in_doubt.probably_wrong) > _MANY_WRONG * accepted_results(summary):
        return f"No ring found, but {counted(wrong, 'result')} {_are(wrong)} probably wrong."
    if concerns := len(summary.concerns):
        return f"No ring found, but {counted(concerns, 'concern')} {_are(concerns)} open."
    return _ALL_CLEAR


def _reach(summary: Summary) -> str:
    """What the shared faults affect. That of a bad release lies with no host."""
    faults = summary.shared_faults
    wrong = sum(fault.wrong_results for fault in faults)
    if all(fault.members for fault in faults):
        return counted(_in_shared_faults(summary), "host")
    return counted(wrong, "accepted result") if wrong else "some results"


def _result_column(summary: Summary) -> str:
    names = {source.reading.columns.get("result") for source in summary.sources} - {None}
    return f"its result column '{short(str(*names))}'" if len(names) == 1 else "its result column"


def tone(summary: Summary) -> str:
    """How grave the headline is: `ring`, `unsure` or `calm`."""
    if summary.rings:
        return "ring"
    return "calm" if headline(summary) == _ALL_CLEAR else "unsure"


def too_thin(summary: Summary) -> bool:
    """Whether the hosts that could not be judged, and the results unseen, are most of the log."""
    blind, ingest = summary.blind_spots, summary.ingest
    return (
        blind.hosts_with_too_little_evidence > 0.9 * ingest.hosts
        or blind.results_without_witness > 0.9 * accepted_results(summary)
    )


def rests_on_pairs(summary: Summary) -> bool:
    """Whether most accepted results came from just two hosts."""
    return 2 * summary.blind_spots.results_without_dissent > accepted_results(summary)


def accepted_results(summary: Summary) -> int:
    return summary.ingest.workunits - summary.ingest.workunits_without_accepted_result


def overview(summary: Summary) -> dict[str, str]:
    """What follows the headline, by label."""
    if summary.result_flaw and not summary.rings:
        _, cause = _FLAWS[summary.result_flaw]
        return {
            "Likely cause": f"That column holds {cause}, and no answer that can be compared.",
            "How sure": "Nobody is accused and nobody is cleared, whatever the tables say.",
        }
    parts = {
        "How sure": _certainty(summary),
        "Damage": " ".join(filter(None, [_wrong_results(summary), _lost_credit(summary)])),
        "Spot checks": summary.spot_checks and _spot_checks_in_short(summary.spot_checks),
        "Also": _lesser_findings(summary),
    }
    return {label: part for label, part in parts.items() if part}


def _certainty(summary: Summary) -> str:
    if summary.method == "coincidence":
        return "This method also splits logs that have no ring, so it accuses nobody."
    if summary.verdicts["colluding"]:
        mistaken = summary.expected_false_accusations
        likely = (
            f"accused host is at least {share(summary.threshold)} likely to be in a ring. "
            f"The expected number of false accusations is {roughly(mistaken)}."
        )
        if not summary.sides_unchecked:
            return f"Each {likely}"
        return (
            "This rests on the larger side being honest, which nothing has checked, and the "
            f"accused cast a large share of the votes. If it is honest, each {likely}"
        )
    if summary.verdicts["suspect"]:
        return "Nobody is accused. The evidence so far neither confirms a ring nor rules one out."
    hosts, unjudged = summary.ingest.hosts, summary.blind_spots.hosts_with_too_little_evidence
    return (
        f"Nobody is accused. The log has enough to judge {share(hosts - unjudged, hosts)} of the "
        f"hosts. {_untraceable(summary)}"
    )


def _untraceable(summary: Summary) -> str:
    if not rests_on_pairs(summary):
        return "Some rings leave no trace in any log."
    unopposed, accepted = summary.blind_spots.results_without_dissent, accepted_results(summary)
    return (
        f"But {share(unopposed, accepted)} of the results rest on just two hosts, and only spot "
        "checks can rule out a ring that is wrong only when it holds both."
    )


def _wrong_results(summary: Summary) -> str | None:
    wrong, doubted = summary.results_in_doubt.probably_wrong, summary.results_in_doubt.listed
    if wrong:
        rest = doubted - wrong
        return (
            f"{counted(wrong, 'accepted result')} ({share(wrong, accepted_results(summary))}) "
            f"{_are(wrong)} probably wrong"
            + (f", and {rest:,} more {_are(rest)} in doubt." if rest else ".")
        )
    if doubted:
        return f"No accepted result is probably wrong, though {doubted:,} {_are(doubted)} in doubt."
    return "The votes put no accepted result in doubt." if summary.method == "model" else None


def _lost_credit(summary: Summary) -> str | None:
    if not (outvoted := summary.outvoted_hosts):
        return None
    hosts = counted(len(outvoted), "honest host")
    results = counted(sum(outvoted.values()), "right result")
    if summary.answers_recur:  # crowd work, which has no credit
        return f"A group outvoted {hosts} on {results}."
    return f"Being outvoted cost {hosts} the credit for {results}."


def _lesser_findings(summary: Summary) -> str | None:
    """The hosts that the headline leaves out."""
    shared = _in_shared_faults(summary)
    suspects, faulty = summary.verdicts["suspect"], summary.verdicts["faulty"]
    parts = []
    if shared and summary.rings:
        parts.append(f"{counted(shared, 'host')} {_are(shared)} part of a shared fault")
    if suspects and (summary.rings or summary.shared_faults):
        parts.append(f"{counted(suspects, 'host')} {_are(suspects)} suspect")
    if faulty:
        alone = "its" if faulty == 1 else "their"
        parts.append(f"{counted(faulty, 'host')} {_are(faulty)} often wrong on {alone} own")
    return sentence(listed(parts)) if parts else None


def _in_shared_faults(summary: Summary) -> int:
    return sum(len(fault.members) for fault in summary.shared_faults)


def blind_spots(summary: Summary) -> list[str]:
    """What the log could not have shown."""
    blind, accepted = summary.blind_spots, accepted_results(summary)
    if summary.result_flaw and not summary.rings:
        return ["Any ring: hosts are judged by whether their results match."]
    unwitnessed, unopposed = blind.results_without_witness, blind.results_without_dissent
    sentences = [
        _unjudged(summary),
        f"{counted(unwitnessed, 'accepted result')} ({share(unwitnessed, accepted)}) had no "
        "independent witness."
        if unwitnessed
        else "No accepted result lacked an independent witness.",
    ]
    if unopposed:
        sentences.append(
            f"{counted(unopposed, 'accepted result')} ({share(unopposed, accepted)}) came from "
            "just two hosts that agreed."
        )
    return [
        *sentences,
        "A ring that is wrong only when it holds every replica leaves no dissent, and one with "
        "most of the votes looks like the honest side. Only recomputing results shows these.",
    ]


def _unjudged(summary: Summary) -> str:
    unjudged, hosts = summary.blind_spots.hosts_with_too_little_evidence, summary.ingest.hosts
    some = f"{counted(unjudged, 'host')} ({share(unjudged, hosts)})" if unjudged else "No host"
    if summary.method == "model":
        return f"{some} had too little evidence to be judged."
    return "The method labelled no host." if unjudged == hosts else f"{some} got no label."


def what_was_read(summary: Summary) -> str:
    ingest = summary.ingest
    return (
        f"{counted(ingest.votes, 'vote')} by {counted(ingest.hosts, 'host')} "
        f"on {counted(ingest.workunits, 'workunit')}"
    )


def notes(summary: Summary) -> list[str]:
    """The remarks of the run, and those on its sources that it does not repeat."""
    said = "\n".join(summary.notes)
    of_sources = [
        note if source.name in note else f"{source.name}: {note}"
        for source in summary.sources
        for note in source.reading.notes
        if note not in said
    ]
    return [*summary.notes, *([_RECURRING] if summary.answers_recur else []), *of_sources]


def membership(group: GroupSummary) -> str:
    """How many hosts a group has."""
    members = counted(len(group.members), "host") if group.members else "no host in particular"
    possible = len(group.possible_members)
    return f"{members}, and {possible:,} more on less evidence" if possible else members


def behaviour(group: GroupSummary) -> str:
    return sentence(group.strategy.description if group.strategy else group.cause)


def baseline(group: GroupSummary) -> str:
    """The kind of host that a group is compared with. A fault is no dishonesty."""
    return "sound" if group.kind == "shared_fault" else "honest"


def facts(group: GroupSummary) -> dict[str, str]:
    """What is known of a group, by label."""
    strategy, note = group.strategy, group.acknowledged
    is_ring = group.kind == "ring"  # to speak of a strategy for any other group would accuse it
    known = {
        "Cause": group.kind == "shared_fault" and sentence(group.cause),
        "Why suspect": group.kind == "suspect" and sentence(group.cause),
        "Strategy": is_ring and strategy and f"{sentence(strategy.name)} {behaviour(group)}",
        "Best fit": not is_ring and strategy and behaviour(group),
        "Apps": some_of(group.apps),
        "Active": period(group.active_from, group.active_until),
        "Evidence": None
        if group.evidence is None
        else sentence(f"{odds(group.evidence)} against the best innocent explanation"),
        "Damage": f"{counted(group.wrong_results, 'accepted result')} probably wrong."
        if group.wrong_results
        else None,
        "In common": "; ".join(map(_trait_in_common, group.common_traits[:_MOST_TRAITS])),
        "No ban yet": group.ban_withheld and sentence(group.ban_withheld),
        "Acknowledged": None if note is None else short(note, 600) or "yes",
    }
    return {label: str(fact) for label, fact in known.items() if fact}


def outcome(accepted_by: str | None, p_wrong: float | None) -> str:
    """How a workunit ended."""
    if accepted_by is None:
        return "No result was accepted."
    doubt = "is not in doubt" if p_wrong is None else f"is {chance(p_wrong)} likely to be wrong"
    return f"The {accepted_by}'s choice {doubt}."


def settings(summary: Summary) -> dict[str, str]:
    """The settings that have a value, by name."""
    chosen = summary.settings | {"method": summary.method, "threshold": summary.threshold}
    return {
        name.replace("_", " "): short(str(value), 200)
        for name, value in chosen.items()
        if value not in (None, [])
    }


def set_aside(reason: str) -> str:
    """Why rows are not votes."""
    words = short(reason, 200).replace("_", " ")
    return f"{words} ({REASONS[reason]})" if reason in REASONS else words


def traits_among(columns: Container[str]) -> dict[str, str]:
    """The names of those columns that are traits."""
    return {trait: name for trait, name in TRAIT_NAMES.items() if trait in columns}


def _trait_in_common(trait: CommonTrait) -> str:
    return (
        f"{TRAIT_NAMES[trait.trait]} {short(trait.value)} ({counted(trait.members, 'member')}, "
        f"{counted(trait.other_hosts, 'other host')})"
    )


def change_since(change: Change) -> str:
    """How a group differs from the run before."""
    moves = [f"{counted(len(change.joined), 'host')} joined"] if change.joined else []
    moves += [f"{counted(len(change.left), 'host')} left"] if change.left else []
    if change.status in ("new", "gone") or not moves:
        return change.status
    return f"{change.status}: {listed(moves)}"


def spot_check_facts(checks: SpotChecks) -> dict[str, str]:
    """What recomputing has shown, by label."""
    rate = checks.error_rate
    known = {
        "Checked": _checked(checks),
        "Wrong results": _error_rate(rate)
        if rate
        else "Their rate is unknown until a check that was drawn at random is recorded.",
        "Trusted": checks.trusted_hosts
        and f"The results of {counted(checks.trusted_hosts, 'host')} are taken to be right.",
        "Next plan": f"Without --budget, it checks {share(checks.audit_probability)} of the new "
        "workunits.",
    }
    return {label: fact for label, fact in known.items() if fact}


def _spot_checks_in_short(checks: SpotChecks) -> str:
    rate = checks.error_rate
    return f"{_checked(checks)} {_error_rate(rate)}" if rate else _checked(checks)


def _checked(checks: SpotChecks) -> str:
    done = f"{counted(checks.checked, 'result')} recomputed, {checks.wrong:,} found wrong"
    waiting = f"; {checks.pending:,} planned and not yet recorded" if checks.pending else ""
    return f"{done if checks.checked else 'No result recomputed'}{waiting}."


def _error_rate(rate: ErrorRate) -> str:
    return (
        f"An estimated {share(rate.estimate)} of all accepted results are wrong (95% interval: "
        f"{share(rate.low)} to {share(rate.high)}). This rests on the "
        f"{counted(rate.checked, 'check')} "
        f"drawn at random, with {rate.wrong:,} wrong."
    )


def _are(number: int) -> str:
    return "is" if number == 1 else "are"
