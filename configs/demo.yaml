# What `make normalize` runs when it is given no CONFIG, on a folder that it synthesizes.
input: data/demo-raw
output: data/demo
sample_rate: 16000
chunk:
  seconds: 4
