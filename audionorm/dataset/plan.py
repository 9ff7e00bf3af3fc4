"""What a run knows from names and text files alone, before any audio is decoded."""

from dataclasses import dataclass, field

from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root, Source
from audionorm.dataset.corrections import Corrections
from audionorm.dataset.list_edits import ListEdits
from audionorm.inputs import InputFiles, InputFileSystem
from audionorm.metadata import InputMetadata, UserScores
from audionorm.models import VoiceChoice
from audionorm.store import History, Output


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A run's output, input files and sources. A shard's plan holds only its own sources."""

    output: Output
    history: History
    files: InputFiles
    sources: Table[Source]
    metadata: InputMetadata
    holdout: Table[AudioRef]
    edits: ListEdits
    scores: UserScores
    voices: VoiceChoice | None = None
    """Once models have heard the sources, if they told voices apart."""

    corrections: Corrections = field(default_factory=Corrections)
    """Once the sources are decoded, and it is known which audio each row names."""

    @property
    def fs(self) -> InputFileSystem:
        return self.files.fs

    @property
    def roots(self) -> tuple[Root, ...]:
        return self.files.roots

    @property
    def shard(self) -> tuple[int, int] | None:
        return self.files.shard
