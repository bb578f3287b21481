"""The paper's tables beside ours. Usage: python -m tests.benchmarks.paper DATA_FOLDER [TABLE...]

Times are processor seconds on one core. wisdm_watch stands in for PAMAP.
"""

import sys
import time
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim

from tests.benchmarks import cortex
from tests.benchmarks.protocol import SETS, load, split
from tests.paper_equations import Equations
from tinymgm import Classifier
from tinymgm.cli.output import say_table
from tinymgm.evaluation.online import predict_then_learn
from tinymgm.reference.scorers import reference_for
from tinymgm.training.job import one_thread
from tinymgm_codegen.build.sizes import footprint

CHARACTERS, MSR, WISDM = "character_trajectories", "msr_action3d", "wisdm_watch"
CHANNELS = {CHARACTERS: 3, MSR: 60, WISDM: 3}
EMBEDDINGS = {
    CHARACTERS: {"delay": 8, "dimension": 5},
    MSR: {"delay": 3, "dimension": 2},
    WISDM: {"delay": 5, "dimension": 2, "bins": 50, "joint": False},
}
NEAREST = {
    CHARACTERS: {"match": "nearest", "slide": 10, "alpha": 0, "beta": 1},
    MSR: {"match": "nearest", "slide": 2, "alpha": 2, "beta": 3},
}
OFFLINE = {CHARACTERS: 92.07, MSR: 93.04, WISDM: 86.96}
ONLINE = {CHARACTERS: 95.45, MSR: 79.37}
DTW = {CHARACTERS: 91.37, MSR: 74.73}
GRIDS = {20: (56.7, 2), 30: (70.9, 3), 40: (79.1, 5), 50: (86.9, 7), 60: (85.0, 9)}  # accuracy, KB per class
PUBLISHED_RATE = 11_600
ALL_COUNTS = 2**24  # flash that holds everything
METHODS = [(name, settings) for name in ONLINE for settings in ({}, NEAREST[name])]


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def untrained(part, name, **settings):
    return Classifier("paper", part.rate_hz, part.unit, SETS.get(name), **EMBEDDINGS[name] | settings)


def train_and_test(folder, name, **settings):
    """The classifier, its accuracy in percent, and the seconds to train and to test."""
    train, test = split(folder, name, CHANNELS[name])
    test = test.windows(SETS.get(name))
    classifier, training = timed(untrained(train, name, **settings).fit, train.recordings, train.labels, train.people)
    accuracy, testing = timed(classifier.score, test.recordings, test.labels)
    return classifier, 100 * accuracy, training, testing


def method(classifier):
    if classifier.match == "nearest":
        return "nearest"
    grid = classifier.model_.scorer.grid
    return f"{grid.bins} bins, {'joint' if grid.joint else 'separate'}"


def kilobytes_per_class(classifier):
    return f"{footprint(classifier.model_).flash / len(classifier.classes_) / 1024:.1f}"


def learning_rate(classifier, recordings, labels):
    return f"{sum(map(len, recordings)) / timed(classifier.partial_fit, recordings, labels)[1]:,.0f}"


def offline(folder):
    """Half trains, half tests"""
    yield "data", "method", "published %", "ours %", "train s", "test s"
    for name, settings in [*METHODS, (WISDM, {})]:
        classifier, accuracy, training, testing = train_and_test(folder, name, **settings)
        yield name, method(classifier), OFFLINE[name], f"{accuracy:.2f}", f"{training:.1f}", f"{testing:.1f}"


def online(folder):
    """Test, then train, on each recording"""
    yield "data", "match", "published %", "ours %", "second half %", "s"
    for name, settings in METHODS:
        part = load(folder, name, CHANNELS[name])
        result = predict_then_learn(untrained(part, name, **settings), part.recordings, part.labels)
        shares = (f"{100 * right.mean():.2f}" for right in (result.right, result.right[len(result.right) // 2 :]))
        yield name, settings.get("match", "grid"), ONLINE[name], *shares, f"{result.seconds:.0f}"


def dtw(folder):
    """1NN-DTW, from dtaidistance"""
    yield "data", "published %", "ours %", "test s"
    for name, published in DTW.items():
        train, test = split(folder, name, CHANNELS[name])
        series, count = [each.astype(float) for each in train.recordings + test.recordings], len(train.recordings)
        block, started = ((0, count), (count, len(series))), time.process_time()
        distances = dtw_ndim.distance_matrix_fast(series, block=block, compact=True, parallel=False)
        accuracy = np.mean(train.labels[np.reshape(distances, (count, -1)).argmin(axis=0)] == test.labels)
        yield name, published, f"{100 * accuracy:.2f}", f"{time.process_time() - started:.0f}"


def equations(folder):
    """The integer scores against the equations in floats, on the characters"""
    train, test = split(folder, CHARACTERS)
    classifier = untrained(train, CHARACTERS, bins=20, joint=True).fit(train.recordings, train.labels)
    model, reference = classifier.model_, reference_for(classifier.model_)
    scores = reference.readout(reference.totals(test.recordings))[:, : len(model.labels)]
    floats = Equations(model, train.recordings, train.labels)
    best = np.array([floats.log_similarities(each).argmax() for each in test.recordings])
    floats = Equations(model, train.recordings, train.labels, last_state=False)
    some = zip(test.recordings[::10], scores[::10], strict=True)
    worst = max(np.abs(floats.scores(each) - row).max() / floats.bound(each) for each, row in some)
    yield "floats right %", "same class %", "largest error / bound"
    right, same = classifier.classes_[best] == test.labels, best == scores.argmax(axis=1)
    yield f"{100 * right.mean():.2f}", f"{100 * same.mean():.2f}", f"{worst:.2f}"


def grids(folder):
    """Grid size: PAMAP as published, wisdm_watch here"""
    yield (
        "bins",
        "published %",
        "ours %",
        "all counts %",
        "published KB",
        "ours KB",
        "all counts KB",
        "learned a second",
    )
    test = split(folder, WISDM)[1]
    for bins, (accuracy, size) in GRIDS.items():
        capped, capped_accuracy, *_ = train_and_test(folder, WISDM, bins=bins)
        whole, whole_accuracy, *_ = train_and_test(folder, WISDM, bins=bins, flash=ALL_COUNTS)
        sizes = size, kilobytes_per_class(capped), kilobytes_per_class(whole)
        rate = learning_rate(capped, test.recordings, test.labels)
        yield bins, accuracy, f"{capped_accuracy:.1f}", f"{whole_accuracy:.1f}", *sizes, rate


def embeddings(folder):
    """Delay and dimension, on wisdm_watch"""
    yield "s", "d", "ours %", "KB per class"
    for delay, dimension in [(s, 2) for s in (1, 3, 5, 8, 12)] + [(5, d) for d in (1, 3, 4, 5)]:
        classifier, accuracy, *_ = train_and_test(folder, WISDM, delay=delay, dimension=dimension)
        yield delay, dimension, f"{accuracy:.1f}", kilobytes_per_class(classifier)


def board(folder):
    """wisdm_watch's model on a Cortex-M0, in instructions per sample"""
    yield "call", "mean", "slowest", "flash B", "RAM B"
    model, test = train_and_test(folder, WISDM)[0].model_, split(folder, WISDM)[1]
    samples = np.concatenate([recording[1000:1064] for recording in test.recordings[:24]])
    keep = [f"model_{name}" for name in ("finish", "score", "event", "class_name", "forget", "counts_restored")]
    for call, slot in (("push", None), ("learn", len(model.labels))):
        cost = cortex.measure(cortex.harness(model, slot), samples, keep=keep)
        yield call, f"{cost.mean:,.0f}", f"{cost.slowest:,}", f"{cost.flash:,}", f"{cost.ram:,}"


def rates(folder):
    """Samples a second with wisdm_watch's model, whose table fills in the first seconds"""
    yield "call", "samples a second"
    classifier, test = train_and_test(folder, WISDM)[0], split(folder, WISDM)[1]
    joined, label = np.concatenate(test.recordings), test.labels[0]
    noise = np.random.default_rng(0).normal((0, 0, 1000), 600, (10**6, 3))
    yield "published, in Matlab", f"{PUBLISHED_RATE:,}"
    yield "partial_fit, recordings of two minutes", learning_rate(classifier, test.recordings, test.labels)
    yield "partial_fit, one long recording", learning_rate(classifier, [joined], [label])
    yield "partial_fit, noise", learning_rate(classifier, [noise], [label])
    for compiled in (False, True):
        stream, some = classifier.stream(compiled), joined[:60_000]
        for call, arguments in ((stream.push, [some]), (stream.learn, [some, label])):
            yield f"stream({compiled=}).{call.__name__}", f"{len(some) / timed(call, *arguments)[1]:,.0f}"


TABLES = {table.__name__: table for table in (offline, online, dtw, equations, grids, embeddings, board, rates)}

if __name__ == "__main__":
    with one_thread():
        for table in map(TABLES.get, sys.argv[2:] or TABLES):
            header, *rows = table(Path(sys.argv[1]))
            print(f"\n{table.__doc__}")
            say_table(header, rows)
