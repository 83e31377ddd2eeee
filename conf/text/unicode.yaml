# Case-folded words of any script.
kind: text/unicode
keep_symbols: true # c, c++ and c# are three words, and :) and :( two
fold_spellings: true # Turkish and Greek capitals, soft hyphens and zero-width characters change no word
