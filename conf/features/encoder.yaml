# A frozen sentence-transformers model. It needs the `encoder` extra.
kind: features/encoder
gives: dense
name: sentence-transformers/all-MiniLM-L6-v2 # on huggingface.co, or a folder
max_length: 256 # subwords
prefix: "" # put before each text, in place of the model's default prompt. e5 wants 'features.prefix="query: "'
accelerator: ${trainer.accelerator}
devices: ${trainer.devices}
precision: ${trainer.precision}
