# @package _global_
# Reuters news in 8 topics: python -m src.run model=hybrid dataset=r8
defaults:
  - override /text: papers

dataset:
  kind: dataset/text_gcn
  stem: R8 # reads text_gcn/data/R8.txt and text_gcn/data/corpus/R8.txt
  data_dir: ${data_dir} # files that are not there are downloaded from url
  url: https://raw.githubusercontent.com/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b
  labels_sha256: 4ab8362c508bf7b1c591bca4e4d72ff6e9ff7a730a94cb0a5dfddf237a7cc025 # null skips the check
  texts_sha256: c2758703ba8b3e29162e8e9f606e9a1f032c408cd9d76380f02c8ba16422cac7
  published: # Singh et al., tables I and II
    rows: 7674
    vocabulary: 7688
    classes: 8
    accuracy:
      cnn_rand: 94.02
      lstm: 93.68
      bilstm: 96.31
      textgcn: 97.07
      sgc: 97.24
      hybrid: 97.62
      hybrid_focal: 97.49
