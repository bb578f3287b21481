"""The ridge logistic fit that refines the tables."""

import numpy as np
from scipy.optimize import minimize

CURVATURE = 0.05  # A typical value of p (1 - p), which is the loss's second derivative for one example.


def one_hot(classes: np.ndarray, count: int | None = None) -> np.ndarray:
    """(classes, examples): 1 for each example's class."""
    return (classes == np.arange(count or classes.max() + 1)[:, None]).astype(np.float32)


def log_shares(scores: np.ndarray) -> np.ndarray:
    """Log softmax down each column: classes are rows, which keeps NumPy's inner loops long."""
    # Anything lower would give subnormal floats, which are slow.
    shifted = np.maximum(scores - scores.max(axis=0), -50)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def refine(
    visits: np.ndarray, truth: np.ndarray, base: np.ndarray | float, start: np.ndarray, ridge: float, steps: int
) -> np.ndarray:
    """The (classes, cells) change to the scores `base` that best fits `truth`, held near zero.

    `visits` is (cells, examples), and `truth` is (classes, examples).
    """
    # Cells that are visited often move the loss most. Giving them shorter strides saves most of the steps.
    stride = (1 / np.sqrt(np.einsum("ce,ce->c", visits, visits) * CURVATURE + ridge)).astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(start.shape).astype(np.float32) * stride
        logs = log_shares(base + change @ visits)
        gradient = (np.exp(logs) - truth) @ visits.T + ridge * change
        value = ridge / 2 * (change**2).sum(dtype=float) - (logs * truth).sum(dtype=float)
        return value, (gradient * stride).ravel().astype(float)

    found = minimize(
        loss, (start / stride).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}
    )
    return found.x.reshape(start.shape).astype(np.float32) * stride
