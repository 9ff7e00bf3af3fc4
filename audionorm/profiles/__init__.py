"""Defaults and rules for each trainer. The same rules judge our output and anyone else's."""

PROFILES = {
    "generic": "audionorm.profiles.generic:Generic",
    "vits": "audionorm.profiles.vits.profile:Vits",
    "samplernn": "audionorm.profiles.samplernn:SampleRnn",
    "paired": "audionorm.profiles.paired:Paired",
    "piper": "audionorm.profiles.piper:Piper",
    "coqui": "audionorm.profiles.coqui:Coqui",
    "xtts": "audionorm.profiles.coqui:Xtts",
    "gpt-sovits": "audionorm.profiles.gpt_sovits:GptSovits",
    "f5": "audionorm.profiles.f5:F5",
    "styletts2": "audionorm.profiles.styletts2:StyleTts2",
    "rvc": "audionorm.profiles.rvc:Rvc",
    "rave": "audionorm.profiles.rave:Rave",
}
"""Each profile's subclass of `Profile`. They are only named here, so that --help imports none."""

DEFAULT_PROFILE = "generic"
