"""What the rivals in the all-day protocol share: an event at each high peak of a class's lead over everyday motion."""

import numpy as np
from scipy.signal import find_peaks

from tests.benchmarks import wearing


class PeakSpotter:
    labels: tuple
    apart: int  # the fewest steps between two peaks

    def leads(self, streams):
        """Yields each stream's leads as (steps, classes), and the sample at which each step would give its event."""
        raise NotImplementedError

    def peaks(self, streams, least=-np.inf):
        """For each stream, the sample, the label and the height of each peak."""
        for leads, samples in self.leads(streams):
            steps = find_peaks(leads.max(axis=1), height=least, distance=self.apart)[0]
            yield [(samples[step], self.labels[leads[step].argmax()], leads[step].max()) for step in steps]

    def detector(self, part, minutes):
        """Unlike tinymgm, a rival gets its threshold from the test motion itself: one false event an hour."""
        found = self.peaks(list(wearing.idle_streams(part, minutes)))
        heights = np.sort([height for peaks in found for *_, height in peaks])
        least = np.nextafter(heights[-round(sum(map(len, minutes)) / part.rate_hz / 3600) - 1], np.inf)
        return lambda samples: [peak[:2] for peak in next(self.peaks([samples], least))]
