"""What the later stages ask of a task's examples."""

from abc import ABC, abstractmethod

import numpy as np

from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.examples.timing import Timing
from tinymgm.training.recipes import Preset


class Supply(ABC):
    """A job's examples. In the methods, `tables` is (classes + 1, the embedding's inputs), in natural log odds."""

    timing: Timing
    preset: Preset
    sharpens = True  # whether there are strangers left for `sharpen` to seek out

    @abstractmethod
    def typical(self) -> Examples:
        """Motion of the classes alone, whose quartiles become the cuts between symbols."""

    @abstractmethod
    def sample(self, count: int) -> Examples:
        """About `count` examples, for a search or a rough fit."""

    @abstractmethod
    def sharpen(self, embedding: Embedding, tables: np.ndarray) -> None:
        """Seek out the strangers that the tables most easily take for a class, to be among later examples."""

    @abstractmethod
    def everything(self) -> Examples: ...

    def hard_strangers(self, embedding: Embedding, tables: np.ndarray, count: int) -> Examples:
        """At most `count` fresh strangers that the tables easily take for a class."""
        raise NotImplementedError
