# The subwords that model=transformer reads.
kind: features/subwords
gives: subwords
name: ${oc.select:model.name,null}
max_length: 256
prefix: "" # put before every text, such as e5's "query: "
