# The cleaning behind SGC's published figures. Its vocabularies differ from the papers' tables.
kind: text/textsgc
min_count: 6
drop_stop_words: true
