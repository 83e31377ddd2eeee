_target_: hydra_plugins.lexigraph_sweepers.Grid
max_batch_size: null
params: null
