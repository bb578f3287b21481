"""What a wrist does all day, as a model's own sensor would have measured it. See CREDIT.txt for the recordings."""

from tinymgm.training.everyday.motion import Drawn, Everyday
from tinymgm.training.everyday.scenes import Scene, scenes

__all__ = ["Drawn", "Everyday", "Scene", "scenes"]
