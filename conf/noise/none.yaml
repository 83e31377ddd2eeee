kind: null
takes: [{}]
