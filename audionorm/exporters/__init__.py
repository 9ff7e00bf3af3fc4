"""Exports for other toolkits. A format is a function from a dataset to the files of a folder."""

FORMATS = {
    "mirror": "audionorm.exporters.mirror:mirror",
    "ljspeech": "audionorm.exporters.tts:ljspeech",
    "piper": "audionorm.exporters.tts:piper",
    "hifigan": "audionorm.exporters.tts:hifigan",
    **dict.fromkeys(
        ("coqui", "gpt-sovits", "f5", "styletts2"), "audionorm.exporters.trainers:for_trainer"
    ),
    "nemo": "audionorm.exporters.nemo:nemo",
    "lhotse": "audionorm.exporters.lhotse:lhotse",
    "kaldi": "audionorm.exporters.kaldi:kaldi",
    "huggingface": "audionorm.exporters.huggingface:huggingface",
    "parquet": "audionorm.exporters.parquet:parquet",
    "webdataset": "audionorm.exporters.webdataset:webdataset",
}
"""Each format's function. They are only named here, so that --help imports none."""
