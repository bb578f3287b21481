"""What `evaluate` makes of wrong labels: python -m tests.benchmarks.advice DATA_FOLDER [SET...]"""

import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.protocol import load
from tinymgm import Classifier
from tinymgm.evaluation.advice import advice_on
from tinymgm.evaluation.scores import scores_of
from tinymgm.evaluation.trial import try_training
from tinymgm.reading import Recording

SETS = ("shoulder_watch", "wisdm_watch", "utd_mhad_wrist")
CHANGED = 5


def evaluated(data, labels, people):
    recordings = [
        Recording(samples, data.rate_hz, data.unit, ("x", "y", "z"), str(label), person, str(number))
        for number, (samples, label, person) in enumerate(zip(data.recordings, labels, people, strict=True))
    ]
    trial = try_training(Classifier(task=data.task or "gestures"), recordings)
    scores = scores_of(trial)
    suspects = [each for each in advice_on(trial, scores) if each.kind == "mislabelled"]
    return scores, {int(name) for each in suspects for name in each.about}


def main(folder, names):
    print(f"| set | accuracy | labels shuffled | chance | named, of {CHANGED} wrong labels | others named |")
    for name in names:
        data, rng = load(folder, name), np.random.default_rng(0)
        people = [str(person) for person in data.people]
        changed, labels = rng.choice(len(people), CHANGED, replace=False), data.labels.copy()
        labels[changed] = [rng.choice(data.labels[data.labels != label]) for label in labels[changed]]
        scores, named = evaluated(data, labels, people)
        shuffled, _ = evaluated(data, rng.permutation(data.labels), [None] * len(people))
        shares = " | ".join(f"{share:.1%}" for share in (scores.accuracy, shuffled.accuracy, shuffled.chance))
        print(f"| {name} | {shares} | {len(named & set(changed))} | {len(named - set(changed))} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SETS)
