"""Defaults and rules for each trainer. The same rules judge our output and anyone else's."""

PROFILES = {
    "generic": "audionorm.profiles.generic:Generic",
    "vits": "audionorm.profiles.vits.profile:Vits",
    "samplernn": "audionorm.profiles.samplernn:SampleRnn",
    "paired": "audionorm.profiles.paired:Paired",
}
"""Each profile's subclass of `Profile`. They are only named here, so that --help imports none."""

DEFAULT_PROFILE = "generic"
