"""A resonant CLLC half-bridge converter, from its circuit equations.

    bridge ── C1 ── L1 ──┬── L2 ── C2 ── rectifier ── output capacitor and load
                         Lm   (a 1:1 transformer)

The paper gives no component values. These give its swings of the primary capacitor's voltage.
"""

from dataclasses import dataclass
from math import pi, sqrt, tanh

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import root

from finestep.resamplers.core import Array

SIGNALS = ("vds_v", "vc2_v", "iout_a", "vc1_v")
POINTS = 720  # of a period


@dataclass(frozen=True)
class Converter:
    """A state is (i1_a, i2_a, vc1_v, vc2_v, vout_v). Both sides have the same tank."""

    load_a: float
    input_v: float = 100.0
    switching_hz: float = 250e3
    edge_s: float = 80e-9  # the bridge swings over in the dead time
    tank_h: float = 1.64e-6
    tank_f: float = 250e-9
    tank_ohm: float = 0.02
    magnetising_h: float = 7e-6
    output_f: float = 100e-6
    diode_v: float = 0.5
    knee_a: float = 0.02  # the current over which the rectifier changes sides

    @property
    def resonance_hz(self) -> float:
        return 1 / (2 * pi * sqrt(self.tank_h * self.tank_f))

    def bridge_v(self, time_s: float) -> float:
        """A square wave with straight edges, which rises at time 0."""
        triangle = 0.25 - abs((time_s * self.switching_hz + 0.25) % 1 - 0.5)
        return self.input_v * min(max(0.5 + triangle / (self.edge_s * self.switching_hz), 0), 1)

    def slopes(self, state: Array, time_s: float) -> list[float]:
        i1, i2, vc1, vc2, vout = state.tolist()
        side = tanh(i2 / self.knee_a)
        upper = (1 + side) / 2  # how far the rectifier's upper diode conducts
        primary = self.bridge_v(time_s) - vc1 - self.tank_ohm * i1
        secondary = upper * vout + side * self.diode_v - vc2 + self.tank_ohm * i2
        winding = (primary + secondary) / (2 + self.tank_h / self.magnetising_h)
        return [
            (primary - winding) / self.tank_h,
            (winding - secondary) / self.tank_h,
            i1 / self.tank_f,
            -i2 / self.tank_f,
            (upper * i2 - self.load_a) / self.output_f,
        ]

    def run(self, state: Array, times_s: Array) -> Array:
        """The states (times, 5)."""
        return odeint(
            self.slopes, state, times_s, rtol=1e-9, atol=1e-9, hmax=self.edge_s / 4, mxstep=10**5
        )

    @property
    def period_s(self) -> Array:
        """The times of one period, with both of its ends."""
        return np.arange(POINTS + 1) / POINTS / self.switching_hz

    def steady(self) -> Array:
        """The states over `period_s` that repeat, found by shooting from the first harmonic."""
        half, ends = self.input_v / 2, self.period_s[[0, -1]]
        swing_v = pi * self.load_a * sqrt(self.tank_h / self.tank_f)
        magnetising_a = half / (4 * self.switching_hz * self.magnetising_h)
        guess = np.array([-magnetising_a, 0, half - swing_v, half + swing_v, self.input_v])

        def drift(state: Array) -> Array:
            return self.run(state, ends)[-1] - state

        # Where the rectifier's corners lead the search astray, running on brings it nearer.
        for periods in (5, 50, 500):
            guess = self.run(guess, np.arange(periods + 1) * ends[1])[-1]
            found = root(drift, guess, options={"eps": 1e-9})
            if np.abs(found.fun).max() < 1e-5:
                return self.run(found.x, self.period_s)
        raise RuntimeError(f"{self} has no steady state near its first harmonic.")

    def signals(self) -> Array:
        """(SIGNALS, POINTS) over a steady period. The output current is the rectifier's."""
        _, i2, vc1, vc2, _ = self.steady()[:-1].T
        vds = [self.input_v - self.bridge_v(time_s) for time_s in self.period_s[:-1]]
        return np.array([vds, vc2, i2 * (1 + np.tanh(i2 / self.knee_a)) / 2, vc1])
