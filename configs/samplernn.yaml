# SampleRNN. See docs/trainers.md.
profile: samplernn
input: data/raw
output: data/samplernn
sample_rate: 16000
chunk:
  seconds: 8
  overlap_seconds: 0     # raise this to get more clips from little audio
trainer:
  batch_size: 128        # needs 160 clips; 32 needs 40
