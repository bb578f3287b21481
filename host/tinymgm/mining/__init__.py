"""The hidden Markov-local polynomial model of Lin, Orgun and Williams. docs/mining.md describes it."""

from tinymgm.mining.findings import Findings, mine
from tinymgm.mining.regression import local_polynomial, local_quantile

__all__ = ["Findings", "local_polynomial", "local_quantile", "mine"]
