"""The same answers, as each tool for crowd work exports them."""

import csv
import io
import json

import pytest

from ingest.logs import load, saved
from votesift import workflow
from votesift.errors import InputError

LABELS = ("cat", "dog", "bird")
VOTES = [
    (task, worker, LABELS[(task + (task % 4 == worker)) % 3])
    for task in range(1, 31)
    for worker in (1, 2, 3)
]


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def by_task():
    return {
        task: {worker: it for other, worker, it in VOTES if other == task} for task, _, _ in VOTES
    }.items()


def wide():
    return table(
        [
            {"item": task} | {f"rater{who}": it for who, it in given.items()}
            for task, given in by_task()
        ]
    )


def label_studio_csv():
    return table(
        [
            {
                "annotation_id": at,
                "annotator": who,
                "choice": it,
                "id": task,
                "image": f"{task}.jpg",
                "lead_time": at / 7,
            }
            for at, (task, who, it) in enumerate(VOTES)
        ]
    )


def label_studio_json():
    def annotation(who, label):
        region = {"id": f"r{who}", "from_name": "kind", "to_name": "image", "type": "choices"}
        return {"completed_by": who, "result": [region | {"value": {"choices": [label]}}]}

    return json.dumps(
        [
            {"id": task, "data": {}, "annotations": [annotation(*it) for it in given.items()]}
            for task, given in by_task()
        ]
    )


def zooniverse():
    return table(
        [
            {"classification_id": at, "user_name": f"u{who}", "user_id": who, "workflow_id": 7}
            | {"annotations": json.dumps([{"task": "T0", "value": it}]), "subject_ids": task}
            for at, (task, who, it) in enumerate(VOTES)
        ]
    )


def numbered(votes):
    return sorted((int(task.split("/")[0]), int(worker[-1]), it) for task, worker, it in votes)


@pytest.mark.parametrize("form", [wide, label_studio_csv, label_studio_json, zooniverse])
def test_each_form_gives_the_same_votes(tmp_path, form):
    assert numbered(load(saved(tmp_path, form())).votes) == VOTES


def test_a_file_without_a_header_is_read_by_position(tmp_path):
    path = saved(tmp_path, "".join(f"w{who}\t{task}\t{it}\n" for task, who, it in VOTES))
    with pytest.raises(InputError, match=r"(?s)no header.*--column"):
        load(path)
    assert numbered(load(path, columns=("host=1", "workunit=2", "result=3")).votes) == VOTES


def test_each_question_is_a_task_and_a_timer_or_a_comment_is_none(tmp_path):
    rows = [
        {
            "HITId": task,
            "WorkerId": who,
            "Answer.a": it,
            "Answer.b": it,
            "Answer.ms": at * 37,
            "Answer.comment": "ok",
        }
        for at, (task, who, it) in enumerate(VOTES)
    ]
    log = load(saved(tmp_path, table(rows)))
    assert {task.split("/")[1] for task, _, _ in log.votes} == {"a", "b"}
    assert numbered(log.votes) == sorted(VOTES * 2)


def test_zooniverse_gives_the_time_spent(tmp_path):
    clock = {"started_at": "2026-03-01T10:00:00.250Z", "finished_at": "2026-03-01T10:00:07.750Z"}
    rows = list(csv.DictReader(io.StringIO(zooniverse())))
    metadata = [json.dumps(clock), "{}", "not JSON"] * (len(rows) // 3)
    log = load(
        saved(tmp_path, table([a | {"metadata": b} for a, b in zip(rows, metadata, strict=True)]))
    )
    assert log.records["elapsed_time"].to_list() == [7.5, None, None] * (len(rows) // 3)


def test_gold_answers_go_by_the_ids_of_the_export(tmp_path):
    def record(log, gold):
        store = tmp_path / str(len(log))
        workflow.ingest([saved(tmp_path, log)], store)
        return (
            workflow.record_checks(saved(tmp_path, gold, "gold.csv"), store)
            .checks["workunit"]
            .to_list()
        )

    assert record(zooniverse(), "task,truth\n4,dog\n") == ["4/7/T0"]
    turk = table(
        [{"HITId": a, "WorkerId": b, "Answer.x": it, "Answer.y": it} for a, b, it in VOTES]
    )
    assert record(turk, "HITId,Answer.x,Answer.y\n4,dog,dog\n") == ["4/x", "4/y"]
    with pytest.raises(InputError, match=r"several questions.*'4/x'"):
        record(turk, "task,truth\n4,dog\n")
