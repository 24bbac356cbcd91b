"""Computing a sweep's points on workers, from wherever it last stopped."""

import signal
import sys

from phasediag.errors import PhasediagError

if sys.platform == "win32" or not hasattr(signal, "SIGUSR1"):
    raise PhasediagError("sweeps need a POSIX system, such as Linux. On Windows, run them in WSL.")
