"""The second rival: a small convolutional network, of the kind that TFLite Micro's users train. It stays in floats."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.benchmarks.protocol import shortened

STEPS = 64  # Every window or gesture is brought to this length.
FILTERS, WIDTH, STRIDE = (16, 24, 32), 5, 2
EPOCHS, BATCH, LEARNING_RATE, DECAY = 12, 64, 0.006, 0.05


def inputs_of(pieces):
    """(pieces, STEPS, channels) in g."""
    return np.array([shortened(piece, STEPS) / 1000 for piece in pieces], np.float32)


class Network:
    """Three strided convolutions and a dense layer. For activities the last convolution is averaged over time."""

    def __init__(self, classes, averaged, rng):
        self.averaged, self.rng = averaged, rng
        last = FILTERS[-1] * (1 if averaged else STEPS // STRIDE ** len(FILTERS))
        shapes = [*zip(WIDTH * np.array([3, *FILTERS[:-1]]), FILTERS, strict=True), (last, classes)]
        self.weights = [rng.normal(0, np.sqrt(2 / shape[0]), shape).astype(np.float32) for shape in shapes]
        self.biases = [np.zeros(outputs, np.float32) for _, outputs in shapes]

    @property
    def multiply_adds(self):
        """For one decision."""
        places = [STEPS // STRIDE**layer for layer in range(1, len(FILTERS) + 1)]
        return sum(count * each.size for count, each in zip([*places, 1], self.weights, strict=True))

    def forward(self, values):
        """The scores, and each layer's input and output."""
        layers = []
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            padded = np.pad(values, ((0, 0), (WIDTH // 2,) * 2, (0, 0)))
            patches = sliding_window_view(padded, WIDTH, axis=1)[:, ::STRIDE].swapaxes(2, 3).reshape(-1, len(weights))
            values = np.maximum(patches @ weights + biases, 0).reshape(len(values), -1, len(biases))
            layers.append((patches, values))
        flat = values.mean(axis=1) if self.averaged else values.reshape(len(values), -1)
        return flat @ self.weights[-1] + self.biases[-1], layers, flat

    def gradients(self, values, classes):
        """Of the cross-entropy, in the order of `weights + biases`."""
        scores, layers, flat = self.forward(values)
        error = np.exp(scores - scores.max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[np.arange(len(classes)), classes] -= 1
        weights, biases = [flat.T @ error], [error.sum(axis=0)]
        error = (error @ self.weights[-1].T).reshape(len(flat), -1, FILTERS[-1])
        error = error / layers[-1][1].shape[1] if self.averaged else error
        for (patches, outputs), filters in zip(layers[::-1], self.weights[-2::-1], strict=True):
            error = (error * (outputs > 0)).reshape(len(patches), -1)
            weights.insert(0, patches.T @ error)
            biases.insert(0, error.sum(axis=0))
            by_tap = (error @ filters.T).reshape(*outputs.shape[:2], WIDTH, -1)
            length = STRIDE * outputs.shape[1]
            error = np.zeros((len(flat), length + WIDTH, by_tap.shape[3]), np.float32)
            for tap in range(WIDTH):
                error[:, tap : tap + length : STRIDE] += by_tap[:, :, tap]
            error = error[:, WIDTH // 2 :][:, :length]
        return weights + biases

    def fit(self, values, classes):
        """Adam with weight decay, at a rate that falls to zero."""
        numbers = self.weights + self.biases
        means, squares = ([np.zeros_like(each) for each in numbers] for _ in range(2))
        order = np.concatenate([self.rng.permutation(len(values)) for _ in range(EPOCHS)])
        batches = np.array_split(order, len(order) // BATCH)
        for step, rows in enumerate(batches, 1):
            rate = LEARNING_RATE * (1 - step / len(batches)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            gradients = self.gradients(values[rows], classes[rows])
            for number, gradient, mean, square in zip(numbers, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                number -= rate * (mean / (np.sqrt(square) + 1e-6) + DECAY * number)
        return self

    def predict(self, values):
        return self.forward(values)[0].argmax(axis=1)
