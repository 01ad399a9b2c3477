"""crowd-kit's Dawid-Skene answers: best_answers.py < VOTES.csv > ANSWERS.csv"""

import sys

import pandas as pd
from crowdkit.aggregation import DawidSkene

votes = pd.read_csv(sys.stdin, dtype=str, header=0, names=["task", "worker", "label"])
answers = DawidSkene(n_iter=100).fit_predict(votes)
answers.rename("result").rename_axis("workunit").to_csv(sys.stdout)
