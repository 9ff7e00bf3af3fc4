"""One file for each trainer, and the table of them all."""

from audionorm.targets.target import Target
from audionorm.targets.trainers import (
    classification,
    coqui,
    f5,
    generic,
    gpt_sovits,
    paired,
    piper,
    rave,
    rvc,
    samplernn,
    styletts2,
    xtts,
)
from audionorm.targets.trainers.vits import target as vits

TARGETS: dict[str, Target] = {
    "generic": generic.TARGET,
    "classification": classification.TARGET,
    "vits": vits.TARGET,
    "samplernn": samplernn.TARGET,
    "paired": paired.TARGET,
    "piper": piper.TARGET,
    "coqui": coqui.TARGET,
    "xtts": xtts.TARGET,
    "gpt-sovits": gpt_sovits.TARGET,
    "f5": f5.TARGET,
    "styletts2": styletts2.TARGET,
    "rvc": rvc.TARGET,
    "rave": rave.TARGET,
}
"""By the name of the profile. If an audited set matches two equally well, the later one wins."""


def profile_for_pairs() -> str:
    """The name of the first profile that takes pairs."""
    return next(name for name, target in TARGETS.items() if target.takes_pairs)


def profile_for_labels() -> str:
    """The name of the first profile that learns classes."""
    return next(name for name, target in TARGETS.items() if target.needs_labels)
