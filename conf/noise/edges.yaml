# The dataset's links or interactions, dropped and rewired.
kind: noise/edges
takes: [{ graph: [side, relations] }]
rate: 0.2 # the share that is hit; or a list of levels, which share one fit
rewired: 0.5 # the share of those that get a random end; the rest are dropped
when: test # or always: in training too
seed: ${seed}
