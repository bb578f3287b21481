"""The second rival: a small GRU in PyTorch, which reads tinymgm's own ticks and stays in floats.

Each epoch it gets fresh examples from tinymgm's own supply, so its loss is always of examples that it has not seen. It
trains until that loss stops falling.
"""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from tests.benchmarks.spotter import PeakSpotter
from tinymgm.training.budget import preset_for
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.timing import ticks_of, window_timing
from tinymgm.training.examples.windows import worn_pieces
from tinymgm.training.recipes import recipe_for

UNITS, INPUTS, BATCH = 48, 6, 128
# The learning rate steps down, and training at last stops, when this many epochs in a row gain under this share.
LEARNING_RATES, PATIENCE, LEAST_GAIN = (0.01, 0.003, 0.001), 2, 0.03
SEQUENCE_TICKS, WARM_UP_TICKS, UNSCORED = 80, 16, -100


class Network(torch.nn.Module):
    def __init__(self, classes, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.gru, self.readout = torch.nn.GRU(INPUTS, UNITS, batch_first=True), torch.nn.Linear(UNITS, classes)
        self.multiply_adds = sum(each.numel() for each in self.parameters() if each.ndim == 2)  # for each tick
        self.epochs = 0

    def forward(self, inputs):
        return self.readout(self.gru(torch.as_tensor(inputs))[0])

    def fit(self, losses):
        """`losses` yields the loss of each batch of a new epoch."""
        optimiser, best = torch.optim.Adam(self.parameters()), np.inf
        for optimiser.param_groups[0]["lr"] in LEARNING_RATES:
            waited = 0
            while waited < PATIENCE:
                seen = []
                for loss in losses():
                    optimiser.zero_grad()
                    loss.backward()
                    torch.nn.utils.clip_grad_norm_(self.parameters(), 1)
                    optimiser.step()
                    seen.append(loss.item())
                gained, self.epochs = np.mean(seen) < best * (1 - LEAST_GAIN), self.epochs + 1
                best, waited = (np.mean(seen), 0) if gained else (best, waited + 1)
        self.requires_grad_(False)


def inputs_of(ticks):
    """Each tick's means in g, and its details, which are smaller, in quarters of a g."""
    return np.vstack([ticks.means / 1000, (ticks.lasts - ticks.means) / 250]).T.astype(np.float32)


class GruClassifier:
    """Its score for a window or a whole recording is the mean of those of the ticks."""

    def __init__(self, job):
        self.job, self.network, rng = job, Network(len(job.labels), job.seed), np.random.default_rng(job.seed)
        if job.task == "gestures":
            supply = GestureSupply(job, recipe_for(job))
            self.timing = supply.timing
        else:
            recipe = recipe_for(job)
            preset = preset_for(job, recipe.presets)
            self.timing = window_timing(job, recipe, preset)

        def losses():
            if job.task == "gestures":
                pieces, classes = supply.copies(supply.preset.examples)
            else:
                worn = worn_pieces(job, recipe, self.timing, preset.examples, rng)
                pieces, classes = worn.samples, worn.classes
            by_length = np.argsort([len(each) * rng.uniform(1, 1.5) for each in pieces])
            batches = np.array_split(by_length, len(pieces) // BATCH + 1)
            for rows in (batches[number] for number in rng.permutation(len(batches))):
                yield cross_entropy(self._scores([pieces[row] for row in rows]), torch.as_tensor(classes[rows]))

        self.network.fit(losses)

    def _scores(self, pieces):
        ticks = ticks_of(pieces, self.timing.tick_shift, self.job)
        steps, lengths = np.arange(ticks.lengths.max()), ticks.lengths[:, None]
        scores = self.network(inputs_of(ticks)[ticks.starts[:, None] + np.minimum(steps, lengths - 1)])
        return (scores * torch.as_tensor((steps < lengths) / lengths, dtype=torch.float32)[..., None]).sum(dim=1)

    def predict(self, pieces):
        answers = [self._scores(pieces[start : start + BATCH]).argmax(dim=1) for start in range(0, len(pieces), BATCH)]
        return np.array(self.job.labels)[np.concatenate(answers)]


class GruSpotter(PeakSpotter):
    """It learns from every tick of tinymgm's stages on which an event is due, or would be false."""

    def __init__(self, job):
        rng = np.random.default_rng(job.seed)
        supply, self.network = GestureSupply(job, recipe_for(job)), Network(len(job.labels) + 1, job.seed)
        self.job, self.labels, self.tick_shift = job, job.labels, supply.timing.tick_shift
        self.wait, self.apart = supply.timing.way.wait, supply.timing.way.wait + supply.timing.way.quiet

        def losses():
            stage = supply.first_stage()
            inputs, targets = inputs_of(stage.ticks), np.where(stage.idle, len(job.labels), UNSCORED)
            for due, stop, index in zip(stage.due, stage.stops, stage.classes, strict=True):
                targets[due : stop + 1] = index
            starts = rng.permutation(np.arange(0, len(inputs) - SEQUENCE_TICKS, SEQUENCE_TICKS - WARM_UP_TICKS))
            for some in np.array_split(starts, len(starts) // (BATCH // 2)):
                places = some[:, None] + np.arange(SEQUENCE_TICKS)
                scores = self.network(inputs[places])[:, WARM_UP_TICKS:]
                yield cross_entropy(scores.transpose(1, 2), torch.as_tensor(targets[places][:, WARM_UP_TICKS:]))

        self.network.fit(losses)

    def leads(self, streams):
        ticks, tick = ticks_of(streams, self.tick_shift, self.job), 1 << self.tick_shift
        inputs = np.split(inputs_of(ticks), ticks.starts[1:])
        for start in range(0, len(inputs), BATCH):
            some = [torch.as_tensor(each) for each in inputs[start : start + BATCH]]
            scores = self.network(torch.nn.utils.rnn.pad_sequence(some, batch_first=True)).numpy()
            for each, rows in zip(some, scores, strict=True):
                leads = rows[: len(each), :-1] - rows[: len(each), -1:]
                yield leads, (np.arange(len(each)) + 1 + self.wait) * tick
