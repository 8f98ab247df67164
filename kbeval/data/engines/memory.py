"""How much memory the embedded engine may take."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# The rest is for Python, the sample and its models, and what the engine does not count.
_SHARE = 0.35
_ASSUMED = 8e9  # where the system does not say
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def engine_budget() -> float:
    """A share of the tightest limit: the machine's, the container's or `ulimit -v`."""
    if sys.platform == "win32":
        return _SHARE * _ASSUMED
    import resource

    limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(Path(file).read_text()))
    return _SHARE * min(limit for limit in limits if limit > 0)
