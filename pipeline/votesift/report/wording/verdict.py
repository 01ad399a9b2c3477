"""The answer: its headline, how sure it is, the damage, and what the log could not show."""

from votesift.aggregate.result_column import ResultFlaw
from votesift.report.phrases import counted, listed, roughly, sentence, share, short, some_of
from votesift.report.summary import Summary
from votesift.report.wording.checks import spot_checks_in_short
from votesift.report.wording.reading import selection
from votesift.report.wording.standing import developments, outside, repairs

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
    if elsewhere := [
        it.ring for it in summary.standings if it.outside and it.state != "acknowledged"
    ]:
        return f"No ring found here, but the store knows {some_of(elsewhere)} from another run."
    if 2 * summary.blind_spots.results_without_witness > accepted_results(summary):
        return f"No ring found, but only {_witnessed(summary)}."
    if too_thin(summary):
        return "No ring found, but this log could hardly have shown one."
    if (wrong := summary.results_in_doubt.probably_wrong) > _MANY_WRONG * accepted_results(summary):
        return f"No ring found, but {counted(wrong, 'result')} {_are(wrong)} probably wrong."
    if concerns := sum(it.acknowledged is None for it in summary.concerns):
        return f"No ring found, but {counted(concerns, 'concern')} {_are(concerns)} open."
    return _ALL_CLEAR


def _witnessed(summary: Summary) -> str:
    accepted = accepted_results(summary)
    witnessed = accepted - summary.blind_spots.results_without_witness
    return f"{share(witnessed, accepted)} of the results were compared with an independent one"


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
    """Whether most accepted results came from two hosts at most."""
    blind = summary.blind_spots
    return 2 * (blind.results_without_dissent + blind.results_without_witness) > accepted_results(
        summary
    )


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
    whole = "" if summary.ingest.is_whole else "In the whole store: "
    parts = {
        **developments(summary),
        "Selection": " ".join(filter(None, [selection(summary), outside(summary)])),
        "Spot checks": summary.spot_checks and whole + spot_checks_in_short(summary.spot_checks),
        "How sure": _certainty(summary),
        "Damage": " ".join(filter(None, [_wrong_results(summary), _lost_credit(summary)])),
        "Repair": summary.repairs
        and summary.store
        and summary.audience == "boinc"
        and whole + repairs(summary.repairs),
        "Also": _lesser_findings(summary),
    }
    return {label: str(part) for label, part in parts.items() if part}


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
    blind, hosts = summary.blind_spots, summary.ingest.hosts
    judged = share(hosts - blind.hosts_with_too_little_evidence, hosts)
    if not blind.results_without_witness:
        basis = f"The log has enough to judge {judged} of the hosts."
    else:
        basis = (
            f"{_witnessed(summary)}, and {judged} of the hosts could be judged on those. A host "
            "may behave otherwise where nobody looks."
        )
    return f"Nobody is accused. {basis} {_untraceable(summary)}"


def _untraceable(summary: Summary) -> str:
    unopposed, accepted = summary.blind_spots.results_without_dissent, accepted_results(summary)
    if not (rests_on_pairs(summary) and unopposed):
        return "Some rings leave no trace in any log."
    return (
        f"But {share(unopposed, accepted)} of the results rest on just two hosts, and only spot "
        "checks can rule out a ring that is wrong only when it holds both."
    )


def _wrong_results(summary: Summary) -> str | None:
    wrong, doubted = summary.results_in_doubt.probably_wrong, summary.results_in_doubt.listed
    if wrong:
        rest = doubted - wrong
        checked = summary.spot_checks and summary.spot_checks.checked
        basis = "Going by those checks and all the votes, " if checked else ""
        return (
            f"{basis}{counted(wrong, 'accepted result')} "
            f"({share(wrong, accepted_results(summary))}) "
            f"{_are(wrong)} probably wrong"
            + (f", and {rest:,} more {_are(rest)} in doubt." if rest else ".")
        )
    if doubted:
        return f"No accepted result is probably wrong, though {doubted:,} {_are(doubted)} in doubt."
    return "The votes put no accepted result in doubt." if summary.method == "model" else None


def _lost_credit(summary: Summary) -> str | None:
    if not (outvoted := summary.outvoted_hosts):
        return None
    hosts = counted(len(outvoted), "host")
    results = counted(sum(outvoted.values()), "right result")
    if summary.audience == "crowd":  # which has no credit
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
        parts.append(f"{counted(faulty, 'host')} {_are(faulty)} faulty on {alone} own")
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
    times = (
        "The times show a host that reports too soon, but not one that skips the work and waits."
        if summary.times_read
        else "Times were not looked at, as the log does not say how long each result took."
    )
    return [
        *sentences,
        times,
        "A ring that is wrong only when it holds every replica leaves no dissent, and one with "
        "most of the votes looks like the honest side. Only recomputing results shows these.",
    ]


def _unjudged(summary: Summary) -> str:
    unjudged, hosts = summary.blind_spots.hosts_with_too_little_evidence, summary.ingest.hosts
    some = f"{counted(unjudged, 'host')} ({share(unjudged, hosts)})" if unjudged else "No host"
    if summary.method == "model":
        return f"{some} had too little evidence to be judged."
    return "The method labelled no host." if unjudged == hosts else f"{some} got no label."


def _are(number: int) -> str:
    return "is" if number == 1 else "are"
