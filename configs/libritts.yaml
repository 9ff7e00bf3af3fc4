# LibriTTS as it unpacks: train-clean-100/19/198/19_198_000000_000000.wav, and its .normalized.txt
profile: vits
input: data/LibriTTS
output: data/libritts
include: [train-*, dev-clean]
sample_rate: 24000
text:
  suffix: .normalized.txt
  required: true
speaker:
  pattern: '^[^/]+/(\d+)/'
split:
  assign: {val: [dev-clean]}  # the official split: its speakers are not in training
