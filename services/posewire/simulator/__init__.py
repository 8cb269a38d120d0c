"""A seeded shop of moving skeletons, with its ground truth. It feeds the demo, tests and load.

`crowd` casts `roles`, which write `acts` into a `script`; `body` poses it, `view` projects it, `detector` blurs it.
"""

from posewire.simulator.detector import NO_NOISE, Noise
from posewire.simulator.scene import Scene, simulate
from posewire.simulator.truth import NOBODY, Act, ActKind, Hand, Role, Visit

__all__ = ["NOBODY", "NO_NOISE", "Act", "ActKind", "Hand", "Noise", "Role", "Scene", "Visit", "simulate"]
