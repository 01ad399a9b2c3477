"""The best answers against gold ones, beside the majority and Dawid-Skene, as a Markdown table.

python benchmarks/crowd_accuracy.py FOLDER...

Each folder has label.csv (item, worker, label) and truth.csv (item, truth), as those under data/
in https://github.com/yuan-li/truth-inference-at-scale.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from parts.audits import peer_python
from workbench import HERE

from votesift import audit_frame

COLUMNS = ["workunit", "host", "result"]


def accuracy(answers: pl.DataFrame, gold: pl.DataFrame) -> float:
    """A task with several answers gets one of them by lot, and one with none is missed."""
    right = (pl.col("result") == pl.col("truth")).fill_null(False).mean()
    return gold.join(answers, "workunit", "left").group_by("workunit").agg(right)["result"].mean()


def measure(folder: Path) -> list[float]:
    votes = pl.read_csv(folder / "label.csv", infer_schema=False, new_columns=COLUMNS)
    votes = votes.unique(COLUMNS[:2], keep="last", maintain_order=True)
    gold = pl.read_csv(folder / "truth.csv", infer_schema=False, new_columns=["workunit", "truth"])
    gold = gold.join(votes, "workunit", "semi")
    counts = votes.group_by("workunit", "result").len()
    majority = counts.filter(pl.col("len") == pl.max("len").over("workunit"))
    fit = [peer_python(HERE / ".work"), HERE / "baselines" / "best_answers.py"]
    peer = subprocess.check_output(fit, input=votes.write_csv().encode())
    answers = (majority, pl.read_csv(peer, infer_schema=False), audit_frame(votes).answers)
    return [accuracy(it, gold) for it in answers]


def main(folders: list[Path]) -> None:
    print("| Set | Majority | Dawid-Skene | votesift |\n|---|--:|--:|--:|")
    rows = {folder.name: measure(folder) for folder in folders}
    for name, shares in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
        print("|", " | ".join([name, *(f"{share:.1%}" for share in shares)]), "|")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
