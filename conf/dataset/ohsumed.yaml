# @package _global_
# Medical abstracts in 23 disease classes: python -m src.run model=hybrid dataset=ohsumed
defaults:
  - override /text: papers

dataset:
  kind: dataset/text_gcn
  stem: ohsumed # reads text_gcn/data/ohsumed.txt and text_gcn/data/corpus/ohsumed.txt
  data_dir: ${data_dir} # files that are not there are downloaded from url
  url: https://raw.githubusercontent.com/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b
  labels_sha256: 724b8ed25eb3d99b90b86fdc4ef5e2450b386ff0ba348afe38f420cd61eccc16 # null skips the check
  texts_sha256: c117cc9f36c3c121793f85955b47fba1bbb58a8eb051c638e3611544f11f5032
  published: # Singh et al., tables I and II
    rows: 7400
    vocabulary: 14157
    classes: 23
    accuracy:
      cnn_rand: 43.87
      lstm: 41.13
      bilstm: 49.27
      textgcn: 68.36
      sgc: 68.51
      hybrid: 69.87
      hybrid_focal: 69.82
