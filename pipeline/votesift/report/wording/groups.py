"""What is said of a group."""

from collections.abc import Container
from itertools import pairwise

from votesift.report.phrases import counted, odds, period, sentence, short, some_of
from votesift.report.summary import GroupSummary
from votesift.report.traits import CommonTrait
from votesift.report.wording.standing import standing_of
from votesift.tables.findings import PACE_EDGES, Group, GroupKind
from votesift.tables.runs import Standing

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


def membership(group: GroupSummary) -> str:
    """How many hosts a group has."""
    members = counted(len(group.members), "host") if group.members else "no host in particular"
    possible = len(group.possible_members)
    return f"{members}, and {possible:,} more on less evidence" if possible else members


def behaviour(group: Group) -> str:
    if group.strategy:
        return sentence(group.strategy.description)
    return sentence(group.cause if group.kind == "shared_fault" else f"it {group.cause}")


def baseline(group: GroupSummary) -> str:
    """The kind of host that a group is compared with. A fault is no dishonesty."""
    return "sound" if group.kind == "shared_fault" else "honest"


def facts(group: GroupSummary, standing: Standing | None = None) -> dict[str, str]:
    """What is known of a group, by label."""
    strategy = group.strategy
    is_ring = group.kind == "ring"  # to speak of a strategy for any other group would accuse it
    known = {
        "Behaviour": is_ring and not strategy and behaviour(group),
        "Cause": group.kind == "shared_fault" and sentence(group.cause),
        "Why suspect": group.kind == "suspect" and sentence(f"it {group.cause}"),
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
        "Standing": standing and standing_of(standing),
    }
    return {label: str(fact) for label, fact in known.items() if fact}


def traits_among(columns: Container[str]) -> dict[str, str]:
    """The names of those columns that are traits."""
    return {trait: name for trait, name in TRAIT_NAMES.items() if trait in columns}


def _trait_in_common(trait: CommonTrait) -> str:
    return (
        f"{TRAIT_NAMES[trait.trait]} {short(trait.value)} ({counted(trait.members, 'member')}, "
        f"{counted(trait.other_hosts, 'other host')})"
    )


def pace_labels() -> list[str]:
    """The bins of `Times`, as shares of the usual time."""
    edges = [f"1/{1 / edge:.0f}" if edge < 1 else f"{edge:g} times" for edge in PACE_EDGES]
    return [f"under {edges[0]}", *map(" to ".join, pairwise(edges)), f"over {edges[-1]}"]
