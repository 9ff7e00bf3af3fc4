"""Count the cores that this process may use.

joblib can do this, but the count is needed before the workers start, and importing joblib takes
as long as they need for fifty short files.
"""

import os
from pathlib import Path

_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""Where cgroups, version 2 and version 1, give the time allowed and its period."""


def usable_cores(cgroups: str = "/sys/fs/cgroup") -> int:
    """The cores that this process is pinned to, or fewer if a container's quota says so."""
    pinned = getattr(os, "sched_getaffinity", None)
    cores = len(pinned(0)) if pinned else os.cpu_count() or 1
    for names in _QUOTAS:
        try:
            words = [word for name in names for word in Path(cgroups, name).read_text().split()]
            quota, period = map(int, words)
        except (OSError, ValueError):  # No cgroups of this version, or a quota of "max".
            continue
        if quota > 0 and period > 0:
            return min(cores, -(-quota // period))
    return cores
