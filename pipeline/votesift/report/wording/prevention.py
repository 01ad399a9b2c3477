"""What is said of the settings that leave a project open."""

from votesift.report.phrases import counted, share
from votesift.report.prevention import REPAIR_HOURS, Exposure


def prevention(it: Exposure) -> str:
    """The change, what it would have done on this log, and its cost."""
    results, wrong = counted(it.results, "result"), counted(it.wrong, "probably wrong result")
    among = f", {it.wrong:,} of them probably wrong" if it.wrong else ""
    match it.setting:
        case "one_result_per_user_per_wu":
            change = f"One user confirmed their own work on {results}{among}."
            change += " Set one_result_per_user_per_wu in config.xml."
            if it.configured:
                change = f"{change.partition(' Set ')[0]} config.xml now forbids that; keep it so."
        case "replication":
            change = (
                f"Adaptive replication or a quorum of 1 left {results} with a single vote{among}. "
                "Use a quorum of 2, and set the app's target_nresults to 0."
            )
        case "min_quorum":
            change = (
                f"Two matching votes carried {wrong}. A quorum of 4 would have asked for three; "
                "a quorum of 3 needs only two, as 2 does."
            )
        case "validator":
            change = (
                f"A validator that compares nothing passed differing checksums on "
                f"{counted(it.results, 'workunit')}"
                f"{among}. Use one that compares, such as sample_bitwise_validator."
            )
        case "delete_delay_hours":
            now = "0 by default" if it.configured is None else f"{it.configured:g}"
            return (
                f"delete_delay_hours is {now}, so the files needed for a repair are soon gone. "
                f"At {REPAIR_HOURS}, those of {wrong} would still have been there at "
                f"the end of the "
                "log. It costs disk space, and no computing."
            )
    cost = f"{share(it.extra_computing)} more" if it.extra_computing else "no more"
    return f"{change} It costs {cost} computing."
