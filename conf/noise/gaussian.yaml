# N(0, sigma²) on every entry of the features, as in the ST-GCN paper.
kind: noise/gaussian
takes: [{ features: [dense, sparse] }]
sigma: 0.05 # or a list of levels, which share one fit
relative: false # true multiplies sigma by the features' spread
when: test # or always: in training too
seed: ${seed}
