"""The stages read audio through AudioRef.open, so it need not be a local file."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

from audionorm.audio.recipe import Job, Recipe
from audionorm.audio.stream import DecodeOptions
from audionorm.core.records import AudioRef, Source
from audionorm.pipeline.process import process_source
from tests import kit


class InZip(AudioRef, frozen=True, kw_only=True):
    @property
    def local_path(self):
        return None

    def open(self):
        with zipfile.ZipFile(self.path) as archive:
            return io.BytesIO(archive.read(self.name))


@kit.needs_ffmpeg
@pytest.mark.parametrize(
    ("suffix", "setting", "decoder"),
    [
        ("wav", "auto", "pcm"),
        ("flac", "auto", "pyav"),
        ("mp3", "auto", "soundfile"),
        ("aiff", "auto", "soundfile"),
        ("ogg", "auto", "soundfile"),
        ("m4a", "auto", "pyav"),
        ("m4a", "ffmpeg", "ffmpeg"),
    ],
)
def test_every_decoder_reads_a_member_of_a_zip_as_it_reads_a_file(raw, suffix, setting, decoder):
    name = f"a.{suffix}"
    kit.ffmpeg("-i", kit.write("source.wav", kit.noise(50_000, channels=2), 44100), raw / name)
    shutil.make_archive("packed", "zip", raw)
    job = Job(recipe=Recipe(decode=DecodeOptions(decoder=setting)), staging="staging")
    local = process_source(Source(files=(AudioRef(name=name, path=f"raw/{name}"),)), job)
    Path(raw, name).unlink()
    packed = process_source(Source(files=(InZip(name=name, path="packed.zip"),)), job)
    assert packed.infos == local.infos
    assert packed.infos[0].decoder == decoder
    assert packed.clips[0].id == local.clips[0].id
