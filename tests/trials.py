"""Small labelled data sets, and trials whose answers are given, for the tests of evaluation."""

import numpy as np

from tests.models import plain_signal
from tests.motions import motions
from tinymgm.evaluation.split import Split
from tinymgm.evaluation.trial import Answers, Trial
from tinymgm.reading import Recording
from tinymgm.reading.plain import label_to_name, plain_csv

HOSTILE_LABELS = ("10", "Jumping up&down", '*/ "x"', "<script>", "=1+1", "../up", "走路", "$x^{$", "[red]\x1b[2J")


def recording(samples, label, subject=None, source="", rate_hz=50.0):
    return Recording(samples, rate_hz, "mg", ("x", "y", "z"), label, subject, source)


def labelled(seed=0, people=3, seconds=8, named=True):
    """One recording for each of three classes and each person."""
    rows = enumerate(zip(*motions(seed, people, seconds), strict=True))
    return [recording(samples, label, who if named else None, f"{n}.csv") for n, (samples, label, who) in rows]


def write_folder(folder, recordings):
    for number, each in enumerate(recordings):
        path = folder / label_to_name(each.label) / f"{number}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(plain_csv(each), encoding="utf-8")
    return str(folder)


def given_trial(rows, labels="ab", samples=2000):
    """A row is a person, a label, and a letter for each window: the best class, in upper case if it is unknown."""
    rng = np.random.default_rng(0)
    recordings, answers = [], {}
    for number, (person, label, letters) in enumerate(rows):
        recordings.append(recording(rng.integers(-900, 900, (samples, 3), np.int16), label, person, f"{number}.csv"))
        best = np.array([labels.index(letter) for letter in letters.lower()])
        votes = np.bincount(best, minlength=len(labels)) / len(best)
        answers[number] = Answers(best, np.where([c.isupper() for c in letters], -1, best), votes - votes.mean())
    classes = np.array([labels.index(each.label) for each in recordings])
    split = Split("person", np.unique([row[0] for row in rows], return_inverse=True)[1], np.ones(len(rows), bool))
    arrays = [each.samples for each in recordings]
    return Trial(tuple(labels), recordings, arrays, classes, plain_signal(3), 128, split, answers)
