"""Fill an empty database with invented schools.

A process of its own, since the server forks, and a solver's threads do not survive that.
"""

from config.environment import start_django

start_django()

from apps.demo.filling import fill  # noqa: E402
from apps.mining.kernels import Kernel  # noqa: E402

Kernel.interprets_all = True  # The site's workers compile the kernels once it is up.
fill()
