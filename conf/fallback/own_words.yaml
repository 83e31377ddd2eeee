# For new texts under a word-document model: a linear SVM on their own TF-IDF joins the vote.
defaults:
  - /features@features: tfidf
  - /optimizer@optimizer: dual
  - /loss@loss: hinge
  - _self_
kind: fallback/own_words
takes: [{ graph: [words, side, similar] }]
share: 0.8 # of the logits; an SVM's margins are small, so the two then weigh about the same
own_margins: true # the mixture ranks the classes, and the SVM's margins say how surely
model:
  kind: model/feed_forward
  layers: []
  dropout: 0.0
optimizer:
  max_epochs: 2
