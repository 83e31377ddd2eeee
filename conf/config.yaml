# python -m src.run model=auto dataset=demo
defaults:
  - _self_
  # A model or dataset picks its own option from these, and the command line wins over both.
  - text: unicode
  - features: none
  - graph: none
  - loss: cross_entropy
  - optimizer: adam
  - fallback: none
  - noise: none
  - model: auto
  - dataset: demo
  - optional tuned: ${model}_${dataset}
  - experiment: null
  - search: null
  - parallel: null
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0 # of the model, and of the split where the dataset has none
deterministic: true # one seed, one result on a CPU; false lets gensim use every core
split:
  shares: [0.7, 0.1, 0.2] # train, val, test; test may be 0
  group_column: null # rows of one group stay in one split
score_test: true # false withholds test scores, for development
inductive: false # true keeps test rows out of training, and scores them as new texts
refit: false # true trains the saved model on every label, after scoring
patience: ${optimizer.patience} # epochs without a better validation score; null never stops early
checkpoint_seconds: 60 # between the checkpoints that an interrupted run goes on from

trainer: # arguments of Lightning's Trainer; add others with +
  accelerator: auto
  devices: 1
  precision: auto # bf16-mixed where the hardware is faster with it, else 32-true
  max_epochs: ${optimizer.max_epochs}
  callbacks: null # a list, such as [{_target_: pytorch_lightning.callbacks.ModelCheckpoint}]
  logger: null # beside MLflow, such as {_target_: pytorch_lightning.loggers.CSVLogger}
scheduler: null # of the learning rate, such as {_target_: torch.optim.lr_scheduler.StepLR, step_size: 10}

data_dir: data # downloads
cache_dir: .cache/lexigraph # fitted stages; null keeps none
tracking:
  uri: null # null is MLFLOW_TRACKING_URI, or else mlflow.db in the working directory
  experiment: lexigraph
  texts: null # your texts: null keeps them from a remote server; true sends them there too; false writes them nowhere

hydra:
  output_subdir: ${with_results:} # the run writes .hydra/ itself, so that it always matches the results
  job:
    name: lexigraph
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
    subdir: ${job_folder:${hydra.overrides.task}}
  help:
    template: |
      Train and score a text classifier: lexigraph run [group=option ...] [key=value ...]
      In a checkout, `python -m src.run` is the same command.

      Examples:
        lexigraph run model=stgcn dataset=home_kitchen
        lexigraph run model=hybrid dataset=r8 loss=focal
        lexigraph run dataset=table dataset.path=products.csv dataset.edges=links.csv
        lexigraph run -m model=stgcn,swem seed=0,1,2        a sweep
        lexigraph run experiment=hybrid_table               a paper's table, with its report
        lexigraph run model=sgc --cfg job                   every setting of these options

      Groups:
      $APP_CONFIG_GROUPS
      Common keys: seed, split.shares, score_test, inductive, refit, patience, trainer.max_epochs,
      trainer.accelerator, trainer.callbacks, scheduler, optimizer.lr, data_dir, cache_dir, tracking.uri, hydra.run.dir
