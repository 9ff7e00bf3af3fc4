"""Count the cores that this process may use.

joblib can do this, but the count is needed before the workers start, and importing joblib takes
as long as they need for dozens of short files.
"""

import os

_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""Where cgroups, version 2 and version 1, give the time allowed and its period."""


def _words(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        return file.read().split()


def usable_cores(cgroups: str = "/sys/fs/cgroup") -> int:
    """The cores that this process is pinned to, or fewer if a container's quota says so."""
    pinned = getattr(os, "sched_getaffinity", None)
    cores = len(pinned(0)) if pinned else os.cpu_count() or 1
    for names in _QUOTAS:
        try:
            quota, period = (int(word) for name in names for word in _words(f"{cgroups}/{name}"))
        except (OSError, ValueError):  # No cgroups of this version, or a quota of "max".
            continue
        if quota > 0 and period > 0:
            return min(cores, -(-quota // period))
    return cores
