# Speech enhancement with Asteroid, or any trainer of aligned files. See docs/trainers.md.
profile: paired
pairs:                   # the mixture first; files pair by their paths, whatever their formats
  noisy: data/noisy
  clean: data/clean
output: data/paired
sample_rate: 16000
chunk:
  seconds: 4
trainer:
  batch_size: 12
# pair_key: '_([^_/]+)$' # for DNS Challenge names, which share only their last field
