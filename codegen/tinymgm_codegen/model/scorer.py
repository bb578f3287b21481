"""The kinds of scorer that a model can hold.

On each tick a scorer adds a whole number, never negative, to each of its columns of evidence. The columns' sums over
any span of ticks give one score for each slot, and one for the background. Every kind has:

- `tick`, in samples; `columns`; and `slots`, which counts the trained classes and the spare slots;
- `tick_bound`: the most that one tick can move a score, up or down;
- `hop`: the hop, in ticks, that the model's windows must have, or None if it suits any way to decide;
- `counts_size`: the bytes of RAM that hold what is taught, or 0 if it cannot learn;
- `check(channels, classes, counts)`, which raises ValueError unless it suits those and the counts are valid;
- `describe()`: its main settings and size, in a few words for the user;
- if it learns, `with_slots(slots)`: a scorer with more slots, whose counts are longer at their end.
"""

from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.modes import Modes
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper

Scorer = Bank | Modes | Paper | Nearest
