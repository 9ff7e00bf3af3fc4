"""Write the numbers and abbreviations in a model's texts as they were read."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.models.model import Request
from audionorm.models.model_inputs import clip_input
from audionorm.models.recognizers import Whisper, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.models.spoken_forms import as_read
from audionorm.targets import Settings


def write_as_read(
    table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    """The clips. A CTC model has heard the words of its texts, but Whisper has to be asked for them."""
    options = settings.config.speech
    speller = Whisper(checkpoint=options.model, spell_numbers=True)

    def request_for(entry: SourceClips, clip: LabelledClip) -> Request | None:
        if not (_was_heard(clip) and re.search(r"\d", clip.text or "")):
            return None
        if not isinstance(recognizer_for(clip.language, options), Whisper):
            return None
        return speller, replace(clip_input(entry.source, clip, settings), language=clip.language)

    def rewritten(entry: SourceClips, clip: LabelledClip) -> LabelledClip:
        if not (clip.text and clip.language and _was_heard(clip)):
            return clip
        request = request_for(entry, clip)
        spelled = runner.result(*request) if request else None
        heard = spelled.text if spelled else clip.recognized_text or ""
        return replace(
            clip, text=as_read(clip.text, heard, clip.language, is_well_spelled=bool(spelled))
        )

    runner.run(filter(None, (request_for(entry, clip) for entry in table for clip in entry.clips)))
    for entry in table:
        yield replace(entry, clips=[rewritten(entry, clip) for clip in entry.clips])


def _was_heard(clip: LabelledClip) -> bool:
    return clip.text_source in ("aligned", "recognized") and clip.recognized_text is not None
