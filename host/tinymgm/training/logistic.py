"""Logistic regression with a ridge penalty (on the squares of the weights), which fits the entries of the tables."""

import numpy as np
from scipy.optimize import minimize

CURVATURE = 0.05  # A typical second derivative of one example's loss: p (1 - p), where p is a class's probability.


def one_hot(classes: np.ndarray, count: int | None = None) -> np.ndarray:
    """An array of (classes, examples), with 1 at each example's class and 0 elsewhere."""
    return (classes == np.arange(count or classes.max() + 1)[:, None]).astype(np.float32)


def log_shares(scores: np.ndarray) -> np.ndarray:
    """The log softmax of (classes, examples) scores, over the classes. That layout keeps NumPy's inner loops long."""
    # The exponential of much less than -50 would lead to subnormal floats, which are slow.
    shifted = np.maximum(scores - scores.max(axis=0), -50)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def refine(
    visits: np.ndarray, truth: np.ndarray, start: np.ndarray, ridge: float, steps: int, base: np.ndarray | float = 0
) -> np.ndarray:
    """Fit (classes, cells) weights so that the softmax of `base + weights @ visits` best matches `truth`.

    `visits` is (cells, examples), and `truth` is (classes, examples). The fit takes up to `steps` steps from the
    weights `start`, and `ridge` is how strongly they are pulled towards zero.
    """
    # The weights of much-visited cells move the loss most. Scaling their steps down makes the fit converge far sooner.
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
