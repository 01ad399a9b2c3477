"""The headers that crowd platforms write, and the roles that their own names settle."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from votesift.ingest.names import matches, spelled, starting

# What the result columns hold: one answer between them, an answer each, the same among the tasks'
# inputs, each one rater's answer, or Zooniverse's list of answers.
Shape = Literal["joined", "questions", "mixed", "raters", "annotations"]

ZOONIVERSE = "Zooniverse export"

_LABEL_STUDIO = {
    *("id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"),
    *("wascancelled", "groundtruth", ""),
}


class Export(NamedTuple):
    origin: str
    roles: dict[str, tuple[str, ...]]
    shape: Shape = "joined"


def crowd_export(header: Sequence[str]) -> Export:
    def has(*names: str) -> bool:
        return all(matches(header, [name]) for name in names)

    def named(**roles: str) -> dict[str, tuple[str, ...]]:
        return {role: matches(header, [name]) for role, name in roles.items()}

    if starting(header, "input:") and starting(header, "assignment:"):
        started, submitted = (
            starting(header, f"assignment:{it}") for it in ("started", "submitted")
        )
        roles = {
            "workunit": starting(header, "input:"),
            "host": starting(header, "assignment:worker_id") or matches(header, ["worker id"]),
            "result": starting(header, "output:"),
            "time": submitted or started,
            "sent": submitted and started,
        }
        return Export("Toloka export", roles, "questions")
    if has("HITId") and (answers := starting(header, "answer.")):
        roles = named(workunit="HITId") | {"result": answers}
        return Export("Mechanical Turk batch", roles, "questions")
    if has("annotation_id", "annotator", "id"):
        rest = tuple(name for name in header if spelled(name) not in _LABEL_STUDIO)
        roles = named(workunit="id", host="annotator") | {"result": rest}
        return Export("Label Studio export", roles, "mixed")
    if has("classification_id", "user_name", "annotations", "subject_ids"):
        roles = named(workunit="subject_ids", host="user_name", result="annotations")
        roles |= named(app="workflow_id", elapsed_time="metadata") | {"user": ()}
        return Export(ZOONIVERSE, roles, "annotations")
    return Export("", {})
