"""The configs that `init` prints."""

from audionorm.config.convert import flatten

_FOLDERS = """\
input: data/raw          # a folder of audio or video, searched with its subfolders
output: data/prepared    # a new or empty folder
"""

_STARTERS = {
    "generic": _FOLDERS
    + """\
sample_rate: 22050
chunk:
  seconds: null          # a length for equal clips; null keeps each file whole
# loudness: {lufs: -23}  # one loudness for all clips
# split: {val: 0.05}     # a share for validation, or a count of clips
""",
    "vits": "profile: vits\n"
    + _FOLDERS
    + """\
speaker:
  by: auto               # from the list; `folder` takes each first-level folder for a speaker
# A metadata.csv in the input, and .txt, .lab or subtitle files beside the audio, are found unasked.
# text: {file: data/transcripts.txt}       # rows of path|text or path|speaker|text
# trainer: {config: configs/ljs_base.json} # the trainer's own JSON: rate, hop and text limits
""",
    "samplernn": "profile: samplernn\n"
    + _FOLDERS
    + """\
sample_rate: 16000
chunk:
  seconds: 8
  overlap_seconds: 0     # raise this to get more clips from little audio
trainer:
  batch_size: 128        # needs 160 clips; 32 needs 40
""",
    "paired": """\
profile: paired
pairs:                   # a folder for each role, the mixture first; files pair by their paths
  noisy: data/noisy
  clean: data/clean
output: data/prepared    # a new or empty folder
sample_rate: 16000
chunk:
  seconds: 4
trainer:
  batch_size: 12
""",
}


def starter_config(profile: str) -> str:
    """A short commented config for a profile."""
    heading = "# Run with: audionorm normalize THIS_FILE\n"
    return heading + _STARTERS[flatten({"profile": profile})["profile"]]
