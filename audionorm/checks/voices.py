"""`voices.detect` in an audit: name the files whose voice is not their speaker's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.doubts import one_of_each_kind
from audionorm.core.findings import Finding
from audionorm.core.progress import ProgressCallback
from audionorm.dataset import intruder_finding, shared_voice_findings
from audionorm.inputs import InputFileSystem
from audionorm.models import Excerpt, ModelInput, ModelRunner, VoiceDetector, VoiceIndex
from audionorm.workers import DeviceProcess


@dataclass
class VoiceCheck:
    findings: list[Finding] = field(default_factory=list)
    speakers: int = 0
    clips: int = 0
    judged: int = 0
    """The clips that have enough speech to tell their voice."""


def check_voices(
    fs: InputFileSystem,
    path: str,
    items: Iterable[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> VoiceCheck:
    """Nothing is done unless the settings ask for it. A file with no speaker has its folder's."""
    check, detector = VoiceCheck(), VoiceDetector.for_options(config.voices)
    if not config.voices.are_asked_for:
        return check

    def input_of(item: Item) -> ModelInput | None:
        info = readable.get(item.file.path)
        return ModelInput(file=item.file, seconds=info.seconds) if info else None

    with closing(DeviceProcess()) as process:
        runner = ModelRunner(fs, process, required=[detector], progress=progress)
        runner.require_extras()
        runner.run((detector, model_input) for model_input in filter(None, map(input_of, items)))

    def excerpts_of(item: Item) -> Iterator[Excerpt]:
        model_input = input_of(item)
        if model_input and (known := runner.result(detector, model_input)):
            speaker = item.row.speaker or os.path.dirname(item.file.path)
            for row in item.segments or [item.row]:
                if row.channel is None:
                    yield Excerpt.of_row(known, row.speaker or speaker, row)

    index = VoiceIndex(excerpt for item in items for excerpt in excerpts_of(item))
    speaker_splits = set()
    for item in items:
        check.clips += len(item.segments) or 1
        findings = []
        for excerpt in excerpts_of(item):
            is_named = excerpt.speaker != os.path.dirname(item.file.path)
            if is_named:
                speaker_splits.add((excerpt.speaker, item.split))
            if identity := index.identify(excerpt):
                check.judged += 1
                if identity.voice != 0 or identity.is_mixed:
                    code = "overlap" if identity.voice == 0 else "other_voice"
                    speaker = excerpt.speaker if is_named else None
                    findings.append(intruder_finding(item.file.path, speaker, code))
        check.findings += one_of_each_kind(findings)
    check.findings += shared_voice_findings(index, speaker_splits, path)
    check.speakers = len(index.voices)
    return check
