import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.motions import motions
from tinymgm import Classifier

pytest.importorskip("sklearn")

from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

EVEN, LABELS, PEOPLE = motions(0, people=2, seconds=3)
ARRAYS = [samples[number:] for number, samples in enumerate(EVEN)]
FRAMES = [pd.DataFrame(samples, columns=["x", "y", "z"]) for samples in ARRAYS]
NUMBERS = [10, 2, -1] * 2


def tiny():
    return Classifier(preset="tiny", rate_hz=50, unit="mg", window=None)


@pytest.fixture(scope="module")
def fitted():
    return tiny().fit(ARRAYS, NUMBERS, groups=PEOPLE)


def test_clone_keeps_the_settings_and_drops_the_model(fitted):
    fresh = clone(fitted)
    assert is_classifier(fresh) and fresh.get_params() == fitted.get_params()
    check_is_fitted(fitted)
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)


def test_integer_labels_come_back_as_integers_in_their_order(fitted):
    assert fitted.classes_.tolist() == [-1, 2, 10]
    assert fitted.predict(ARRAYS).tolist() == NUMBERS
    assert fitted.score(ARRAYS, NUMBERS) == 1 and fitted.score(ARRAYS, [10] * 6) == 1 / 3


def test_probabilities(fitted):
    shares = fitted.predict_proba(ARRAYS)
    assert shares.shape == (6, 3) and shares.sum(axis=1) == pytest.approx(1)
    assert fitted.classes_[shares.argmax(axis=1)].tolist() == NUMBERS
    assert get_scorer("neg_log_loss")(fitted, ARRAYS, NUMBERS) > np.log(0.8)


def test_data_frames_train_the_same_model(fitted):
    assert tiny().fit(FRAMES, pd.Series(NUMBERS), groups=pd.Series(PEOPLE)).model_.hash == fitted.model_.hash
    assert np.array_equal(fitted.predict_proba(FRAMES), fitted.predict_proba(ARRAYS))


def test_pickling(fitted):
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(ARRAYS), fitted.predict_proba(ARRAYS))


@pytest.mark.parametrize("data", [ARRAYS, FRAMES, np.array(EVEN)], ids=["arrays", "frames", "one array"])
def test_cross_val_score_with_groups(data):
    scores = cross_val_score(tiny(), data, LABELS, groups=PEOPLE, cv=GroupKFold(2), params={"groups": PEOPLE})
    assert scores.tolist() == [1, 1]


def test_cross_val_predict_in_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda arrays: [each / 1000 for each in arrays]), tiny())
    pipeline.set_params(classifier__unit="g")
    assert (
        cross_val_predict(pipeline, ARRAYS, LABELS, cv=2, method="predict_proba").argmax(axis=1).tolist()
        == [0, 1, 2] * 2
    )


def test_grid_search():
    search = GridSearchCV(tiny(), {"window": np.array([96, 128])}, cv=GroupKFold(2), error_score="raise")
    search.fit(ARRAYS, LABELS, groups=PEOPLE)
    assert search.best_estimator_.model_.window == search.best_params_["window"]
    assert search.predict(ARRAYS).tolist() == LABELS


def test_scikit_learn_is_not_needed():
    script = """
import sys
sys.modules["sklearn"] = None
import numpy, tinymgm, tinymgm.cli.evaluation
data = [numpy.sin(numpy.arange(100) * pace)[:, None] for pace in (0.1, 0.9)]
classifier = tinymgm.Classifier("tiny", rate_hz=50, unit="raw", task="activities").fit(data, [0, 1])
print(classifier.score(data, [0, 1]), classifier.predict_proba(data).shape)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1.0 (2, 2)\n"
