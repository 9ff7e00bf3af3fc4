"""One file for each trainer, and the table of them all."""

from audionorm.targets.profiles import (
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
)
from audionorm.targets.profiles.vits.profile import Vits
from audionorm.targets.target import Target

TARGETS: dict[str, type[Target]] = {
    "generic": generic.Generic,
    "vits": Vits,
    "samplernn": samplernn.SampleRnn,
    "paired": paired.Paired,
    "piper": piper.Piper,
    "coqui": coqui.Coqui,
    "xtts": coqui.Xtts,
    "gpt-sovits": gpt_sovits.GptSovits,
    "f5": f5.F5,
    "styletts2": styletts2.StyleTts2,
    "rvc": rvc.Rvc,
    "rave": rave.Rave,
}
