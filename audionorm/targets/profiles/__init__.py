"""Defaults and rules for each trainer. The same rules judge our output and anyone else's."""

PROFILES = {
    "generic": "audionorm.targets.profiles.generic:Generic",
    "vits": "audionorm.targets.profiles.vits.profile:Vits",
    "samplernn": "audionorm.targets.profiles.samplernn:SampleRnn",
    "paired": "audionorm.targets.profiles.paired:Paired",
    "piper": "audionorm.targets.profiles.piper:Piper",
    "coqui": "audionorm.targets.profiles.coqui:Coqui",
    "xtts": "audionorm.targets.profiles.coqui:Xtts",
    "gpt-sovits": "audionorm.targets.profiles.gpt_sovits:GptSovits",
    "f5": "audionorm.targets.profiles.f5:F5",
    "styletts2": "audionorm.targets.profiles.styletts2:StyleTts2",
    "rvc": "audionorm.targets.profiles.rvc:Rvc",
    "rave": "audionorm.targets.profiles.rave:Rave",
}
"""Each profile's subclass of `Profile`. They are only named here, so that --help imports none."""

DEFAULT_PROFILE = "generic"
