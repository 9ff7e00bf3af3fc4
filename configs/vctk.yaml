# VCTK 0.92 as it unpacks: wav48_silence_trimmed/p225/p225_001_mic1.flac, txt/p225/p225_001.txt
profile: vits
input: data/VCTK-Corpus-0.92/wav48_silence_trimmed
output: data/vctk
include: ['*_mic1.flac']   # every sentence was recorded with two microphones
text:
  file: data/VCTK-Corpus-0.92/txt
  key: '^([^_]+_\d+)'
  required: true           # speaker p315 has no text
speaker:
  by: folder
trim: true
split: {val: 100, test: 500}
