# Equal clips for any trainer. Every setting is in docs/settings.md.
input: data/raw          # searched with its subfolders; audio and video, by content
output: data/prepared    # a new or empty folder; running again does only what changed
sample_rate: 16000
chunk:
  seconds: 8             # exactly 128,000 samples each
  tail: drop             # or pad, keep, shift
split:
  val: 0.05              # whole sources, so that none is in both training and validation
