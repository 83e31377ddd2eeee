# @package _global_
# Reuters news in 52 topics: python -m src.run model=hybrid dataset=r52
defaults:
  - override /text: papers

dataset:
  kind: dataset/text_gcn
  stem: R52 # reads text_gcn/data/R52.txt and text_gcn/data/corpus/R52.txt
  data_dir: ${data_dir} # files that are not there are downloaded from url
  url: https://raw.githubusercontent.com/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b
  labels_sha256: dd0c08ca54cb51be909f309525643fdc235efecf674a91d854306b939badd239 # null skips the check
  texts_sha256: 926453a3a242f0fe61a1a99ab1d3e4e193daf3bc926f3b61b9fc77718c137efc
  published: # Singh et al., tables I and II
    rows: 9100
    vocabulary: 8892
    classes: 52
    accuracy:
      cnn_rand: 85.37
      lstm: 85.54
      bilstm: 90.54
      textgcn: 93.56
      sgc: 94.02
      hybrid: 94.24
      hybrid_focal: 94.31
