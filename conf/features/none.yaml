kind: null
gives: none
