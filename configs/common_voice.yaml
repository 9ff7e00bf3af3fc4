# One language of Common Voice as it unpacks: clips/*.mp3, train.tsv, dev.tsv, test.tsv
input: data/cv-corpus/en/clips
output: data/common_voice
sample_rate: 16000
layout: hashed             # a language can have millions of clips
text:
  file: [data/cv-corpus/en/train.tsv, data/cv-corpus/en/dev.tsv, data/cv-corpus/en/test.tsv]
  required: true           # the other clips are not decoded
split:
  assign:
    val: [data/cv-corpus/en/dev.tsv]
    test: [data/cv-corpus/en/test.tsv]
