"""The numbers with which each task's bank is trained, and their reasons. A machine's are in machine.py.

`python -m tests.benchmarks.recipes` changes each in turn, and shows what it is worth.
"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from math import inf

from tinymgm.training.job import Job
from tinymgm_codegen.model.layout import LANES


@dataclass(frozen=True)
class Preset:
    """The most that a bank may have of each part."""

    views: int
    streams: int
    examples: int  # how many varied copies of the recordings it learns from
    history: float = inf  # in bytes, which the board moves along on every tick
    statistics: int = 0
    tick_seconds: float = inf


@dataclass(frozen=True)
class Variety:
    """How far a copy strays from its recording. Angles are in degrees, and changes of size are natural logarithms."""

    tilt: float = 0  # the standard deviation of the sensor's turn about each axis
    speed: float = 0  # the largest change of speed
    swing: float = 0  # the largest change in the size of the motion
    vigour: float = 0  # the standard deviation of a further change in that size
    stroke: float = 0  # like `tilt`, but it turns the motion and leaves the posture
    axis_swing: float = 0  # like `vigour`, for each axis by itself
    warp: float = 0  # the standard deviation of how late a gesture's middle comes, as a share of its length
    wobble: float = 0  # the largest random bend of a gesture's path, as a share of its size

    def towards(self, other: "Variety", share: float) -> "Variety":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Variety(*(mine + share * (theirs - mine) for mine, theirs in pairs))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    presets: Mapping[str, Preset]
    variety: Variety
    # The views are chosen in rounds, which end at these shares of the preset. After each round, the strangers that the
    # views so far most easily take for a class are sought out, so that the next views are chosen against them.
    view_rounds: tuple[float, ...]
    searched: int  # The search for views looks at this many examples.
    candidates: int = 80  # It tries this many views for each that it chooses.
    delayed: float = 0  # This share of them looks at the past alone, and so shows the order of a gesture's parts.
    classes_first: bool = False  # whether the first round leaves the strangers out, to tell the classes apart best
    patterns: int = 64  # A table of 64 cells is fitted as a mix of this many smooth patterns. Fewer are quicker.
    ridge: float = 2  # how strongly the fit pulls each entry of the tables towards zero
    smoothing: float = 0.01  # This share of an example's truth is spread over all classes, so no fit is ever certain.
    steps: int  # of the first fit; each later one takes half as many
    # A class is answered only within the range of its examples' motion, widened by this factor at both ends.
    motion_slack: float = 2
    # A class that moves under this share of a brisk example's motion has no least, as its sensor may be quieter later.
    calm: float = 0.1


@dataclass(frozen=True, kw_only=True)
class WindowRecipe(Recipe):
    """For a model that judges one span at a time: a window, or a whole clip."""

    ticks: int  # A span should have at least this many ticks.
    unstretched: float = 0.4  # This share of the copies keeps its speed, as stretching smooths fine detail away.
    mid_stream: float  # This share has a history, or loses its calm ends, as in a stream. The rest start from a reset.
    # The strangers of each kind, for each example of a class. Of a second number's worth, only the hardest are kept.
    made_up: float = 0.15
    everyday: tuple[float, float] = (0.1, 1)
    ignored: tuple[float, float] = (0.2, 0.4)
    hardest: float = 0.3
    walking: float = 16  # Walking is the commonest rhythm of a day and most like an exercise, so it weighs this much.


@dataclass(frozen=True, kw_only=True)
class SpottingRecipe(Recipe):
    """For a model that spots gestures in motion that never has to pause."""

    # The takes of one sitting are far more alike than later ones will be, so they are varied this widely. Takes that
    # already differ need only `variety`, and lose by more.
    widest: Variety
    # Takes count as one sitting's if their postures lie this near their class's, and as many people's if this far.
    posture_spread_mg: tuple[float, float] = (100, 220)
    halving_sittings: int = 12  # This many more sittings halve what is added to `variety`.
    ticks: int = 24  # A gesture should last about this many ticks, to suit the views' lags and how fast scores fade.
    tick_seconds: tuple[float, float] = (0.08, 0.5)  # Shorter ticks would cost the board more and gain nothing.
    paused: float = 0.55  # This share of the scenes has a pause around its gesture.
    twice: float = 0.08  # In this share it is made twice, since a stroke that repeats would pass for everyday motion.
    # A gesture's event is due in the last `due` of its length. It is false before the last `allowed`.
    due: float = 0.25
    allowed: float = 0.5
    briefest: int = 8  # A gesture counts as at least this many ticks long: only what follows tells a tap from two.
    # For each scene: the ticks of everyday motion in the first stage, in each fresh one, and for the threshold.
    everyday_ticks: tuple[int, int, int] = (30, 85, 170)
    lively: float = 0.5  # A clip is drawn in proportion to its motion, raised to this power: calm ones seldom mislead.
    anyhow: float = 0.25  # This share of the clips is turned any way round, and the rest into the takes' postures.
    strangers: float = 0.3  # For each scene, this many gestures of no class are made up. More would cost real ones.
    # The shares of those that are given up halfway, or take a detour. The rest are turned into other directions.
    given_up: float = 0.4
    detours: float = 0.25
    idle: float = 0.5  # For each scene, the first fit has this many moments that should give no event.
    # The tables are fitted again in this many rounds, each of which adds the fresh moments that fool them most.
    table_rounds: int = 6
    hard: float = 0.25  # how many of those, for each scene
    # Given marked streams, this share of the gestures and of the other motion comes from them, varied by this much.
    in_streams: float = 0.8
    stream_variety: Variety = Variety(tilt=10, speed=0.2, swing=0.25)
    # Gestures that are very unlike everyday motion would allow a threshold so low that any other gesture could reach
    # it. So it is at least this, in nats (natural log odds), when one false event an hour is allowed.
    least_threshold: float = -0.5


CLIPS = WindowRecipe(
    presets={
        "tiny": Preset(views=13, streams=8, examples=8000, tick_seconds=0.17),
        "default": Preset(views=22, streams=12, examples=8000, tick_seconds=0.17),
        "max": Preset(views=64, streams=28, examples=10_000, tick_seconds=0.085),
    },
    variety=Variety(tilt=12, speed=0.15, swing=0.15),
    view_rounds=(0.75, 1),
    searched=3750,
    classes_first=True,
    steps=22,
    ticks=24,
    mid_stream=0.75,
    everyday=(0.05, 0),
)

ACTIVITIES = replace(
    CLIPS,
    # Statistics do the work of many views, so these banks need fewer.
    presets={
        "tiny": Preset(views=6, streams=6, examples=8000, history=60, statistics=17, tick_seconds=0.17),
        "default": Preset(views=13, streams=9, examples=11_000, history=66, statistics=17, tick_seconds=0.17),
        "max": Preset(views=40, streams=24, examples=10_000, statistics=36, tick_seconds=0.085),
    },
    # People differ far more in how hard they walk or work than in how they make a gesture that they were shown.
    variety=Variety(tilt=11, speed=0.12, swing=0.15, vigour=0.24),
    ticks=16,
    mid_stream=0.5,
    everyday=(0.1, 1),
)

GESTURES = SpottingRecipe(
    presets={
        "tiny": Preset(views=15, streams=10, examples=2400, history=100),
        "default": Preset(views=31, streams=15, examples=3600, history=230),
        "max": Preset(views=48, streams=20, examples=6000),
    },
    variety=Variety(tilt=15, speed=0.25, swing=0.3, stroke=8, axis_swing=0.1, warp=0.04, wobble=0.3),
    # The stroke is not widened, since its direction is what tells most gestures apart.
    widest=Variety(tilt=20, speed=0.5, swing=0.6, stroke=8, axis_swing=0.25, warp=0.07, wobble=0.45),
    view_rounds=(0.33, 0.67, 1),
    searched=2000,
    candidates=40,
    patterns=40,
    delayed=0.5,
    ridge=1.2,
    smoothing=0,
    steps=12,
    motion_slack=3,
    calm=0,
)

RECIPES: dict[str, SpottingRecipe | WindowRecipe] = {"gestures": GESTURES, "activities": ACTIVITIES, "clips": CLIPS}


def recipe_for(job: Job) -> SpottingRecipe | WindowRecipe:
    recipe = RECIPES[job.task]
    if isinstance(recipe, WindowRecipe):
        return recipe
    if len(job.cut_out) > len(job.recordings) / 2:
        # A mark says only roughly where a gesture lies, and longer ticks show more of what surrounds it.
        recipe = replace(recipe, due=0.6, allowed=0.7, ticks=17, tick_seconds=(0.1, 0.5))
    if job.preset == "default" and (len(job.labels) >= LANES or job.worn == "loose"):
        # These gestures are harder to tell apart. From eight classes on, a row of a table no longer fits one 32-bit
        # word, so the model is larger in any case. Among so many, a made-up stranger is often like a real gesture.
        larger = {**recipe.presets, "default": Preset(views=36, streams=18, examples=7000)}
        recipe = replace(recipe, presets=larger, searched=5000, candidates=80, everyday_ticks=(20, 55, 90))
        recipe = replace(recipe, strangers=recipe.strangers / 2)
    return recipe
