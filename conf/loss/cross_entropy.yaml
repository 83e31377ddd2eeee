kind: loss/cross_entropy
gives: probabilities
