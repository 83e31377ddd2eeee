# @package _global_
# Movie review sentences, good or bad: python -m src.run model=hybrid dataset=mr
defaults:
  - override /text: papers_unfiltered

dataset:
  kind: dataset/text_gcn
  stem: mr # reads text_gcn/data/mr.txt and text_gcn/data/corpus/mr.txt
  data_dir: ${data_dir} # files that are not there are downloaded from url
  url: https://raw.githubusercontent.com/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b
  labels_sha256: 184c1b3b7f9695174fcf949738a661ba9d798b0e500721d0644daab4d095e134 # null skips the check
  texts_sha256: 2ce386f81c1ebd45fd2c0d2a41e8702e78f2dbeeb88fc8f3cff680211f303689
  published: # Singh et al., tables I and II
    rows: 10662
    vocabulary: 18764
    classes: 2
    accuracy:
      cnn_rand: 74.98
      lstm: 75.06
      bilstm: 77.68
      textgcn: 76.74
      sgc: 75.93
      hybrid: 47.64
      hybrid_focal: 48.92
