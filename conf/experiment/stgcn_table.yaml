# @package _global_
# The ST-GCN paper's table, and the SVM: python -m src.run experiment=stgcn_table
# A dataset, model or seed on the command line takes the place of its list.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: electronics,home_kitchen
      model: tfidf_lr,linear_svm,cnn_rand,cnn_nonstatic,char_cnn,fasttext,graph_cnn,textgcn,swem,stgcn
      seed: 0,1,2
