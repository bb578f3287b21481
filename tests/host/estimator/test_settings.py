import numpy as np
import pytest

import tinymgm
from tinymgm.signals.arrays import as_recording
from tinymgm_codegen.errors import InputError


def job_of(labels, unit="mg", **settings):
    samples = [np.full((100 + number, 3), 500, np.int16) for number in range(len(labels))]
    recordings = [as_recording(each, 50, unit) for each in samples]
    classifier = tinymgm.Classifier(rate_hz=50, unit=unit, window=32, **settings)
    return classifier.job(recordings, np.array(labels), np.arange(len(labels)))


@pytest.mark.parametrize(
    ("labels", "ignore"),
    [(["a", "idle", "b"], ["idle"]), (["a", "idle", "b"], "idle"), ([1, 0, 2], [0]), ([1.5, 0.0, 2.5], [0])],
)
def test_ignored_recordings_reach_the_trainer_apart_from_the_classes(labels, ignore):
    job = job_of(labels, ignore=ignore)
    assert job.labels == (str(labels[0]), str(labels[2]))
    assert job.lengths.tolist() == [100, 102]
    assert [len(each) for each in job.ignored] == [101]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ignore": ["c"]}, "no recording has the label 'c'"),
        ({"ignore": ["a", "b"]}, "every label is ignored"),
        ({"worn": "tight"}, "fixed, loose, any"),
        ({"mirror": "w"}, "x, y or z"),
        ({"mirror": "x", "unit": "raw"}, "other than raw"),
        ({"false_events": 0}, "a number an hour"),
        ({"false_events": float("nan")}, "a number an hour"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        job_of(["a", "b"], **settings)
