# VoiceBank-DEMAND as it unpacks: noisy_trainset_28spk_wav/p226_001.wav, and its clean twin
profile: paired
pairs:
  noisy: data/VoiceBank-DEMAND/noisy_trainset_28spk_wav
  clean: data/VoiceBank-DEMAND/clean_trainset_28spk_wav
output: data/voicebank_demand
speaker:
  pattern: '^(p\d+)_'
split:
  by: speaker
  assign: {val: ['p226_*', 'p287_*']}  # the two speakers that recipes usually hold out
