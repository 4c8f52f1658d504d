"""Finding the step at which each run diverges, without a test at every step."""

import numpy as np

from ...arguments import Floats

TRAIL = 2**15  # numbers kept between two looks


class Watch:
    """Keeps the last few values of θ, which any weight that is not finite spoils."""

    def __init__(self, theta: Floats):
        self.theta = theta
        self.trail = np.empty((min(max(TRAIL // theta.size, 1), 64), *theta.shape))
        self.steps = self.seen = 0
        self.diverged = np.zeros(len(theta), int)  # each run's first bad step, or 0
        self.all_diverged = False

    def note(self) -> None:
        """Call after each step."""
        self.trail[self.steps - self.seen] = self.theta
        self.steps += 1
        if self.steps - self.seen == len(self.trail):
            self.look()

    def look(self) -> None:
        """Bring `diverged` up to date."""
        finite = np.isfinite(self.trail[: self.steps - self.seen])
        if not finite.all():
            bad = ~finite.all(axis=(2, 3))
            new = bad.any(axis=0) & (self.diverged == 0)
            self.diverged[new] = self.seen + 1 + bad.argmax(axis=0)[new]
            self.all_diverged = bool(self.diverged.all())
        self.seen = self.steps
