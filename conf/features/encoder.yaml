# A frozen sentence-transformers model. It needs the `encoder` extra.
kind: features/encoder
gives: dense
name: sentence-transformers/all-MiniLM-L6-v2 # on huggingface.co, or a folder
max_length: 256 # subwords
accelerator: ${trainer.accelerator}
precision: ${trainer.precision}
