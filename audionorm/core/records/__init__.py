"""The records that pass between the stages, from a file to its clips."""

from audionorm.core.records.clips import Clip, ClipFile, LabelledClip, SourceResult, Stretch
from audionorm.core.records.files import AudioInfo, AudioRef, Failure, Root
from audionorm.core.records.sources import Cut, Segment, Source, SubtitleTrack, SubtitleTracks

__all__ = [
    "AudioInfo",
    "AudioRef",
    "Clip",
    "ClipFile",
    "Cut",
    "Failure",
    "LabelledClip",
    "Root",
    "Segment",
    "Source",
    "SourceResult",
    "Stretch",
    "SubtitleTrack",
    "SubtitleTracks",
]
