_target_: hydra_plugins.lexigraph_sweepers.Search
trials: 20 # in all, those of an earlier start included
metric: val/micro_f1 # the accuracy, where a row has one label
params: {} # the space: for each key, a sweep in Hydra's grammar
