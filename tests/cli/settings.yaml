# Runs that between them give the settings, and the words that a setting takes.
fixed:
  profile: generic
  include: ['*.wav']
  exclude: [nothing]
  sample_rate: 8000
  format: flac
  layout: hashed
  track: 0
  downmix: mean
  chunk.mode: fixed
  chunk.seconds: 0.5
  chunk.overlap_seconds: 0.1
  chunk.tail: pad
  chunk.min_seconds: 0.1
  chunk.max_seconds: 2
  chunk.multiple_of: 8
  trim: true
  loudness.lufs: -23
  loudness.peak_db: -1
  loudness.scope: source
  loudness.max_gain_db: 20
  filters.min_peak_db: -70
  duplicates: drop
  filters.drop: [clipping, low_bandwidth, dc_offset, text_rate, forced_cut]
  on_damage: salvage
  split.val: 0.2
  split.test: 1
  split.by: clip
  split.seed: 3
  trainer.batch_size: 2
  trainer.drop_last: true
  ignore: [unreadable, damaged, missing, not_audio, channels, sample_rate, sample_format, too_short,
    too_long, unequal_length, length_multiple, silent, clipping, low_bandwidth, dc_offset, checksum,
    stray_file, stale_cache, bad_name, name_collision, duplicate, leakage, pair_mismatch, bad_row,
    no_text, text_length, text_rate, symbols, speaker_id, edited_list, no_clips, too_few_clips,
    partial_batch, empty_bucket, incomplete, low_yield]
  device: cpu
  resampler: soxr
  decoder: auto
  workers: 2
  scheduler: null
  timeout_seconds: 60
  max_failed: 0.5
  prune: true
  durable: true
  report: false
lists:
  input_list: names.txt
  drop_list: drop.txt
  text.file: [list.txt]
  text.suffix: '.lab'
  text.key: '(f\d+)'
  text.required: true
  text.cleaned: true
  text.columns: [path, skip, speaker, text]
  text.encoding: cp1252
  speaker.by: auto
  speaker.pattern: '(f)'
  speaker.aliases: {Ann: ann}
  speaker.names: [ann, bo]
  labels.by: folder
  labels.pattern: '(f)'
  layout: speaker
  split.by: speaker
  split.assign: {val: [f000.wav]}
  chunk.mode: none
  downmix: 0
  format: wav
  loudness.scope: clip
  duplicates: keep
  on_damage: fail
  workers: auto
silence:
  chunk.mode: silence
  chunk.margin_seconds: 0.05
  chunk.pause_seconds: 0.2
  speaker.by: none
  split.by: source
  downmix: auto
  track: eng
  layout: flat
  resampler: auto
  chunk.tail: drop
cues:
  chunk.mode: cues
  cues.language: en
  cues.styles: [Main]
  cues.offset_seconds: 0.1
  speaker.by: folder
samples:
  chunk.mode: auto
  chunk.samples: 9000
  chunk.tail: keep
  shard: '0/1'
vits:
  profile: vits
  text.file: [list.txt]
  text.columns: [path, skip, speaker, text]
  path_prefix: '/data/set'
  trainer.config: vits.json
  trainer.hop_length: 128
  trainer.filter_length: 512
  trainer.segment_size: 4096
  trainer.add_blank: false
  trainer.n_speakers: 3
  trainer.min_text_len: 2
  trainer.max_text_len: 100
  trainer.cleaned_text: false
  trainer.text_cleaners: [basic_cleaners]
  trainer.symbols: [a, b, c, d, e, f, g, h, i, j, k, l, m, 'n', o, p, q, r, s, t, u, v, w, x, 'y',
    z, ' ', '.']
  trainer.speakers: [bo, Ann]
samplernn:
  profile: samplernn
  chunk.seconds: 0.2
  chunk.tail: shift
  trainer.batch_size: 2
  trainer.frame_sizes: [8, 4]
  trainer.seq_len: 512
  trainer.val_frac: 0.2
  trainer.test_frac: 0.2
paired:
  profile: paired
  input: null
  pairs: {noisy: raw, clean: clean}
  pair_key: '(\d+)'
  trainer.batch_size: 1
