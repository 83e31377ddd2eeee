# The model answers for every text itself.
kind: null
takes: [{}]
