# VITS, original or fork. See docs/trainers.md.
profile: vits
input: data/raw          # a folder for each speaker
output: data/vits
speaker:
  by: folder             # `auto` takes speakers from the list or the subtitles
chunk:
  min_seconds: 1         # the trainer's own limits, 0.38 to 11.6 s, always apply
trim: true
loudness: {lufs: -23}
# A metadata.csv in the input, and .txt, .lab or subtitle files beside the audio, are found automatically.
# text: {file: data/transcripts.txt}                 # rows of path|text or path|speaker|text
# trainer: {config: ../vits/configs/vctk_base.json}  # rate, hop, text limits and n_speakers
