from dataclasses import replace

import numpy as np
import pytest

from tests.trials import recording
from tinymgm.evaluation.split import ALWAYS_TRAINED, originals_of, people_of, split_of
from tinymgm_codegen.errors import InputError


def split(classes, people, originals=None, folds=5, files=None, takes=None, gestures=False):
    rows = zip(classes, people, files or people, takes or [None] * len(classes), strict=True)
    recordings = [replace(recording(None, str(label), who, file), take=take) for label, who, file, take in rows]
    originals = np.arange(len(classes)) if originals is None else np.array(originals)
    return split_of(recordings, np.array(classes), originals, folds, gestures)


def test_a_person_stays_in_one_fold():
    people = np.repeat(list("abcdefg"), 4)
    found = split([0, 1] * 14, people)
    assert found.by == "person" and len(set(found.folds)) == 5 and found.testable.all()
    assert all(len(set(found.folds[people == person])) == 1 for person in people)


@pytest.mark.parametrize("people", ["aaaaaa", "aaabbb"], ids=["one person", "a person for each class"])
def test_by_recording_where_people_cannot_be_held_out(people):
    found = split([0, 0, 0, 1, 1, 1], people, folds=3)
    assert found.by == "recording"
    assert sorted(found.folds[:3]) == sorted(found.folds[3:]) == [0, 1, 2]


def test_a_class_of_one_person_is_not_tested():
    assert split([0, 1, 2, 2, 0, 1], "aaaabb").testable.tolist() == [True, True, False, False, True, True]


def test_the_pieces_of_a_file_stay_together_if_every_class_has_two_files():
    classes = [0, 0, 0, 0, 1, 1, 1, 1]
    assert split(classes, "a" * 8, files="ppqqrrss", folds=2).folds.tolist() == [0, 0, 1, 1, 0, 0, 1, 1]
    assert split(classes, "a" * 8, files="ppqqrrrr", folds=2).folds.tolist() == [0, 1, 0, 1, 0, 1, 0, 1]


def test_a_take_is_parted_only_between_its_gestures():
    one_take_each = {"classes": [0, 0, 1, 1], "people": "aaaa", "files": "ppqq", "takes": "ppqq"}
    with pytest.raises(InputError, match="so would a part of one"):
        split(**one_take_each)
    assert split(**one_take_each, gestures=True).by == "repetition"
    assert split([0] * 4 + [1] * 4, "a" * 8, takes="ppqqrrss", gestures=True).folds.tolist() == [0, 0, 1, 1] * 2


def test_one_person_under_two_spellings_is_not_held_out_from_herself():
    assert split([0, 1, 0, 1], ["Ada", "Ada", "ada", "ada"], files="pqrs").by == "recording"
    assert people_of([recording(None, "a", name) for name in ("Ada", "ADA", None)]).tolist() == [
        "Ada",
        "Ada",
        "(unnamed)",
    ]


def test_motion_to_ignore_is_held_out_with_its_person_unless_there_is_no_other():
    found = split([0, 1, -1, 0, 1, -1], "aaabbb")
    assert found.testable.all() and found.folds.tolist() == [0, 0, 0, 1, 1, 1]
    found = split([0, 1, -1, 0, 1], "aaabb")
    assert (found.folds[2], found.testable[2]) == (ALWAYS_TRAINED, False)


def test_one_class_can_be_split():
    assert split([0, 0, 0], "aaa").folds.tolist() == [0, 1, 2]


def test_copies_stay_together():
    samples = [np.full((4, 3), value) for value in (1, 2, 1, 3, 4, 4)]
    folds = split([0, 0, 0, 1, 1, 1], "aaaaaa", originals_of(samples)).folds
    assert folds[0] == folds[2] != folds[1] and folds[4] == folds[5] != folds[3]


@pytest.mark.parametrize(("classes", "originals"), [([0, 1], None), ([0, 0, 1], None), ([0, 0, 1, 1], [0, 0, 2, 2])])
def test_too_few_recordings(classes, originals):
    with pytest.raises(InputError, match=r"too few recordings.*two or more"):
        split(classes, "a" * len(classes), originals)
