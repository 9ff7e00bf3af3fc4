# A VITS set from VCTK 0.92 as it unpacks. Its texts and speakers are found automatically.
profile: vits
input: data/VCTK-Corpus-0.92
output: data/vctk
include: ['*_mic1.flac']   # every sentence was recorded with two microphones
text: {required: true}     # speaker p315 has no text
trim: true
split: {val: 100, test: 500}
