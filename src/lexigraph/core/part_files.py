"""The files that parts add to a run's folder, which must know them to replace an earlier run's."""

SUSPECTS = "suspect_labels.csv"
TOPICS, TOPICS_PICTURE = "topics.csv", "topics.png"
