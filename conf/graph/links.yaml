# The dataset's own edges.
kind: graph/links
gives: side
