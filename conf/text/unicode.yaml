# Case-folded words of any script.
kind: text/unicode
