# @package _global_
# The hybrid paper's table: python -m src.run experiment=hybrid_table
# A dataset, model or seed on the command line takes the place of its list.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: 20ng,r8,r52,ohsumed,mr
      model: cnn_rand,lstm,bilstm,textgcn,sgc,hybrid,hybrid_focal
      seed: 0,1,2
