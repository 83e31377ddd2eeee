kind: loss/focal
gives: probabilities
gamma: 2.0 # 0 is cross-entropy
