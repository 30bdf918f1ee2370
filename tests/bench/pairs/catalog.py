"""Real kernels, changes that a person might make to them, and what a diagnosis should say.

Every verdict and cause was stated from the kernel's construction, before it was recorded. A
statement that turns out wrong stays, and counts as a miss.
"""

import held_out
import tuning

HALVES = {"tuning": tuning.KERNELS, "held_out": held_out.KERNELS}
