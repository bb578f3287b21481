import pytest

from tests.trials import labelled
from tinymgm import Classifier
from tinymgm.evaluation.online import predict_then_learn
from tinymgm_codegen.errors import InputError

DATA = labelled(people=4, seconds=6)
LABELS = [each.label for each in DATA]
PAPER = {"preset": "paper", "delay": 3, "dimension": 2, "bins": 10, "joint": False}


@pytest.mark.parametrize("settings", [PAPER, {"preset": "tiny", "learnable": True}], ids=["paper", "bank"])
def test_only_the_first_of_each_class_is_wrong(settings):
    result = predict_then_learn(Classifier(**settings), DATA, LABELS)
    assert result.labels == sorted(set(LABELS)) and result.right.tolist() == [False] * 3 + [True] * 9
    assert (result.as_dict()["accuracy"], result.as_dict()["chance"]) == (9 / 12, 1 / 3)
    assert result.confusion == [[3, 0, 0], [0, 3, 0], [0, 0, 3]]


def test_each_recording_is_predicted_before_it_is_learned_in_an_order_that_the_seed_fixes(monkeypatch):
    calls = []
    for method in (Classifier.predict, Classifier.partial_fit):

        def watched(self, recordings, *labels, method=method):
            calls.extend((method.__name__, each.source) for each in recordings)
            return method(self, recordings, *labels)

        monkeypatch.setattr(Classifier, method.__name__, watched)

    def run(seed):
        calls.clear()
        predict_then_learn(Classifier(**PAPER), DATA, LABELS, seed)
        return list(calls)

    first = run(1)
    learned = [source for name, source in first if name == "partial_fit"]
    assert sorted(learned) == sorted(each.source for each in DATA)
    assert first[3:] == [(name, source) for source in learned[3:] for name in ("predict", "partial_fit")]
    assert run(1) == first != run(2)


def test_one_recording_of_each_class_is_too_few():
    with pytest.raises(InputError, match="record each class again"):
        predict_then_learn(Classifier(**PAPER), DATA[:3], LABELS[:3])
