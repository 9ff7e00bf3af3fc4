"""Exports for other toolkits. A format is a function from a dataset to the files of a folder."""

FORMATS = {
    "mirror": "audionorm.targets.exporters.mirror:mirror",
    "ljspeech": "audionorm.targets.exporters.tts:ljspeech",
    "piper": "audionorm.targets.exporters.tts:piper",
    "hifigan": "audionorm.targets.exporters.tts:hifigan",
    **dict.fromkeys(
        ("coqui", "gpt-sovits", "f5", "styletts2"),
        "audionorm.targets.exporters.trainers:for_trainer",
    ),
    "nemo": "audionorm.targets.exporters.nemo:nemo",
    "lhotse": "audionorm.targets.exporters.lhotse:lhotse",
    "kaldi": "audionorm.targets.exporters.kaldi:kaldi",
    "huggingface": "audionorm.targets.exporters.huggingface:huggingface",
    "parquet": "audionorm.targets.exporters.parquet:parquet",
    "webdataset": "audionorm.targets.exporters.webdataset:webdataset",
}
"""Each format's function. They are only named here, so that --help imports none."""


def export_formats() -> list[str]:
    """The names that `export --format` takes."""
    return list(FORMATS)
