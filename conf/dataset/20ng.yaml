# @package _global_
# 20 Newsgroups posts: python -m src.run model=hybrid dataset=20ng
defaults:
  - override /text: papers

dataset:
  kind: dataset/text_gcn
  stem: 20ng # reads text_gcn/data/20ng.txt and text_gcn/data/corpus/20ng.txt
  data_dir: ${data_dir} # files that are not there are downloaded from url
  url: https://raw.githubusercontent.com/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b
  labels_sha256: 5ec2cc32d698f77f64abe8f9d6e2578b623d85a837d9f04b8387dfee7da83839 # null skips the check
  texts_sha256: e56bbbaadc1283e4020d38dff5160381d93da04e68571b8bd0b70c47da9544b2
  published: # Singh et al., tables I and II
    rows: 18846
    vocabulary: 42757
    classes: 20
    accuracy:
      cnn_rand: 76.93
      lstm: 65.71
      bilstm: 73.18
      textgcn: 86.34
      sgc: 88.51
      hybrid: 86.42
      hybrid_focal: 89.21
