"""The accuracy protocol that every benchmark shares; docs/benchmarks.md describes it."""

from dataclasses import dataclass

import numpy as np

# Window in samples, or None for whole recordings.
SETS = {
    "shoulder_watch": 128,
    "dsa_right_arm": 64,
    "wisdm_watch": 64,
    "wisdm_everyday": 64,
    "utd_mhad_wrist": None,
    "spsw_watch": None,
    "grwd_gestures": None,
    "tev_gestures": None,
    "character_trajectories": None,
}
ACTIVITY_SETS = [name for name, window in SETS.items() if window]
# The characters have one writer, so they say nothing of new wearers.
GESTURE_SETS = [name for name, window in SETS.items() if not window and name != "character_trajectories"]
CLIP_SETS = ["spsw_watch", "character_trajectories", "msr_action3d"]
MOST_TEST_WINDOWS = 6000


@dataclass
class Part:
    recordings: list
    labels: np.ndarray
    people: np.ndarray
    rate_hz: float
    unit: str
    task: str | None = None

    def where(self, mask):
        kept = [self.recordings[i] for i in np.flatnonzero(mask)]
        return Part(kept, self.labels[mask], self.people[mask], self.rate_hz, self.unit, self.task)

    def windows(self, length, most=MOST_TEST_WINDOWS):
        """Half-overlapping windows, thinned evenly to `most`."""
        if length is None:
            return self
        owners, pieces = [], []
        for owner, recording in enumerate(self.recordings):
            for start in range(0, max(len(recording) - length, 0) + 1, length // 2):
                owners.append(owner)
                pieces.append(recording[start : start + length])
        kept = np.linspace(0, len(pieces) - 1, min(most or len(pieces), len(pieces))).astype(int)
        owners = np.array(owners)[kept]
        return Part(
            [pieces[i] for i in kept], self.labels[owners], self.people[owners], self.rate_hz, self.unit, self.task
        )


def balanced(answers, truth):
    """Percent right, with every class counting alike."""
    return 100 * np.mean([np.mean(answers[truth == label] == label) for label in np.unique(truth)])


def shortened(piece, steps):
    """(steps, channels): each step is the mean of its share of the samples."""
    sums = np.vstack([np.zeros(piece.shape[1]), np.cumsum(piece, axis=0, dtype=float)])
    edges = [np.interp(np.linspace(0, len(piece), steps + 1), np.arange(len(sums)), each) for each in sums.T]
    return np.diff(edges).T * steps / len(piece)


def load(folder, name, channels=3):
    with np.load(folder / f"{name}.npz") as data:
        recordings = np.split(data["x"][:, :channels], data["offsets"][1:-1])
        unit = "mg" if data["unit"] == "g" else "raw"
        task = "clips" if name in CLIP_SETS else "activities" if SETS.get(name) else None
        return Part(recordings, data["labels"], data["subjects"], float(data["rate_hz"]), unit, task)


def split(folder, name, channels=3):
    """Odd people train and even people test. A lone person's recordings alternate, and stand for five people."""
    everyone = load(folder, name, channels)
    trains = everyone.people % 2 == 1
    if len(set(everyone.people)) == 1:
        order = np.arange(len(everyone.people))
        trains, everyone.people = order % 2 == 0, order // 2 % 5
    return everyone.where(trains), everyone.where(~trains)
