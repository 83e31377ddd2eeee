import dataclasses
import inspect
import logging
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch

from lexigraph import Classifier
from lexigraph.core.errors import UserError
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compatibility import MismatchError
from lexigraph.experiments.evaluation import evaluate
from lexigraph.training import arguments
from running import json_of
from toys import settings_of, toy_corpus

# Four batches an epoch, for four epochs.
SMALL = "model=tfidf_lr optimizer=adam optimizer.batch_size=42 trainer.max_epochs=4 trainer.accelerator=cpu"
CALLBACKS, SCHEDULERS = "_target_:pytorch_lightning.callbacks", "_target_:torch.optim.lr_scheduler"
SPY, CSV = f"{{_target_:{__name__}.Spy}}", "{_target_:pytorch_lightning.loggers.CSVLogger}"
PLATEAU = f"scheduler={{{SCHEDULERS}.ReduceLROnPlateau,patience:0,factor:0.5,threshold:0.9}}"
spies = []


class Spy(pl.Callback):
    def on_fit_start(self, trainer, module):
        spies.append(self)
        self.trainer, self.deterministic = trainer, torch.are_deterministic_algorithms_enabled()
        self.benchmark = torch.backends.cudnn.benchmark
        self.validations, self.metrics, self.gradients, self.rates, self.anomaly = [], [], [], [], False

    def on_train_epoch_start(self, trainer, module):
        self.rates.append(trainer.optimizers[0].param_groups[0]["lr"])

    def on_train_batch_end(self, trainer, module, *_):
        self.anomaly = torch.is_anomaly_enabled()
        self.gradients.append(torch.cat([weight.grad.flatten() for weight in module.parameters()]))

    def on_validation_epoch_end(self, trainer, module):
        self.validations.append(trainer.callback_metrics["val/loss"].item())

    def on_train_epoch_end(self, trainer, module):
        self.metrics.append({name: value.item() for name, value in trainer.callback_metrics.items()})


class RefitSpy(Spy):
    in_refit = True


class Broken(pl.Callback):
    def on_train_start(self, trainer, module):
        raise ZeroDivisionError


@pytest.fixture(autouse=True)
def no_spies():
    spies.clear()


def run(options, multi_label=False, stop_after=None, base=SMALL, **runtime):
    """The evaluation, and the epochs that were reported."""
    settings, epochs = settings_of(*base.split(), *options.split()), []
    corpus = toy_corpus(multi_label=multi_label)
    corpus.labels[::7] = ["tools"] * len(corpus.labels[::7])

    def on_epoch(epoch):
        epochs.append(epoch)
        if len(epochs) == stop_after:
            raise KeyboardInterrupt

    runtime = dataclasses.replace(wiring.runtime(settings), on_epoch=on_epoch, **runtime)
    return evaluate(settings, corpus, runtime=runtime), epochs


def logged(name="metrics.csv"):
    (file,) = Path().rglob(name)
    return pd.read_csv(file) if name.endswith(".csv") else file.read_text()


def has(spy, kind):
    return any(isinstance(callback, kind) for callback in spy.trainer.callbacks)


STALL = "patience=1 optimizer.lr=1e-30"  # stops after two epochs
WORKING = [
    ("accelerator=cpu", lambda spy: spy.trainer.strategy.root_device.type == "cpu"),
    ("devices=auto", lambda spy: spy.trainer.world_size == 1),
    ("num_nodes=1", lambda spy: spy.trainer.num_nodes == 1),
    (
        "strategy={_target_:pytorch_lightning.strategies.SingleDeviceStrategy,device:'cpu:0'}",
        lambda spy: spy.trainer.strategy.root_device.index == 0,
    ),
    ("precision=bf16-mixed", lambda spy: spy.trainer.precision == "bf16-mixed"),
    ("sync_batchnorm=true", lambda spy: spy.trainer._accelerator_connector._layer_sync is not None),
    (
        "deterministic=true",
        lambda spy: spy.deterministic and not torch.are_deterministic_algorithms_enabled(),
    ),
    ("benchmark=true", lambda spy: spy.benchmark and not torch.backends.cudnn.benchmark),
    ("detect_anomaly=true", lambda spy: spy.anomaly),
    ("fast_dev_run=2", lambda spy: spy.trainer.global_step == 2),
    ("max_epochs=3", lambda spy: len(spy.metrics) == 3),
    (f"min_epochs=0 {STALL}", lambda spy: len(spy.metrics) == 2),
    (f"min_epochs=3 {STALL}", lambda spy: len(spy.metrics) == 3),
    (f"min_steps=9 {STALL}", lambda spy: len(spy.metrics) == 3),
    ("max_steps=6", lambda spy: spy.trainer.global_step == 6),
    ("max_time={microseconds:1}", lambda spy: spy.trainer.global_step == 1),
    ("limit_train_batches=0.5", lambda spy: spy.trainer.global_step == 8),
    ("limit_train_batches=1.0", lambda spy: spy.trainer.global_step == 16),
    ("limit_val_batches=0", lambda spy: not spy.validations and len(spy.metrics) == 4),
    ("val_check_interval=2", lambda spy: len(set(spy.validations)) == 8),
    ("val_check_interval=5 +trainer.check_val_every_n_epoch=null", lambda spy: len(spy.validations) == 3),
    ("check_val_every_n_epoch=2", lambda spy: len(spy.validations) == 2),
    ("num_sanity_val_steps=1", lambda spy: len(spy.validations) == 5),
    ("accumulate_grad_batches=2", lambda spy: spy.trainer.global_step == 8),
    (
        "gradient_clip_val=1e-3 trainer.precision=bf16-mixed",
        lambda spy: spy.gradients[0].norm() == pytest.approx(1e-3, rel=1e-3),
    ),
    (
        "gradient_clip_algorithm=value +trainer.gradient_clip_val=1e-3",
        lambda spy: spy.gradients[0].max() == pytest.approx(1e-3),
    ),
    (
        "reload_dataloaders_every_n_epochs=1",
        lambda spy: spy.trainer.fit_loop._last_train_dl_reload_epoch == 3,
    ),
    ("logger=true", lambda spy: Path(spy.trainer.logger.log_dir).is_dir()),
    (f"log_every_n_steps=2 trainer.logger={CSV}", lambda spy: logged()["train/loss_step"].count() == 8),
    (f"enable_autolog_hparams=true trainer.logger={CSV}", lambda spy: "lr: 0.001" in logged("hparams.yaml")),
    (f"enable_autolog_hparams=false trainer.logger={CSV}", lambda spy: not list(Path().rglob("*.yaml"))),
    ("default_root_dir=there +trainer.enable_checkpointing=true", lambda spy: any(Path("there").iterdir())),
    ("enable_checkpointing=true", lambda spy: len(list(Path().rglob("*.ckpt"))) == 1),
    ("enable_progress_bar=true", lambda spy: has(spy, pl.callbacks.ProgressBar)),
    ("enable_model_summary=true", lambda spy: has(spy, pl.callbacks.ModelSummary)),
    (
        "profiler={_target_:pytorch_lightning.profilers.SimpleProfiler,dirpath:.,filename:times}",
        lambda spy: "training_step" in logged("fit-times.txt"),
    ),
]
REFUSED = [
    ("limit_test_batches=1", "outside Lightning"),
    ("limit_predict_batches=1", "outside Lightning"),
    ("inference_mode=true", "outside Lightning"),
    ("overfit_batches=1", "drawn anew"),
    ("use_distributed_sampler=true", "already shared"),
    ("plugins=[{_target_:a.B}]", "the run itself"),
    ("model_registry=mine", "MLflow"),
    ("precision=16-mixed", "choose from auto"),
    ("strategy=ddp_spawn", "Choose auto or ddp"),
    ("strategy=deepspeed", "Lightning refuses|Choose auto or ddp"),
    ("gradient_clip=1", "Did you mean trainer.gradient_clip_val"),
    ("max_steps=0", "untrained"),
    ("limit_train_batches=0", "not allowed"),
    ("limit_train_batches=0.01", "cannot train with trainer.limit_train_batches"),
    ("val_check_interval=9", "cannot train with trainer.val_check_interval"),
    ("accumulate_grad_batches=0", "not allowed"),
    ("max_time=60", "seconds:60"),
    ("max_time=soon", "Lightning refuses"),
    ("profiler=slow", "Lightning refuses"),
    ("barebones=true trainer.logger=true", "Lightning refuses"),
    ("gradient_clip_val=1 optimizer=lbfgs", "L-BFGS"),
    ("accumulate_grad_batches=2 optimizer=lbfgs", "L-BFGS"),
    ("callbacks=[EarlyStopping]", "needs a _target_.*ModelCheckpoint"),
    ("logger=csv", "needs a _target_.*CSVLogger"),
    ("callbacks=[{patience:3}]", "needs a _target_"),
    ("callbacks=[{_target_:absent.Callback}]", "cannot import absent.Callback"),
    ("callbacks=[{_target_:builtins.dict}]", "must be a subclass of .*Callback"),
    (f"callbacks=[{{{CALLBACKS}.EarlyStopping,patient:3}}]", "cannot make .*patient"),
    (f"callbacks=[{{{CALLBACKS}.EarlyStopping,monitor:val_loss}}]", "val_loss.*val/loss"),
    (f"callbacks=[{{{CALLBACKS}.ModelCheckpoint,monitor:val_loss}}]", "val_loss.*val/loss"),
    (f"callbacks=[{{{CALLBACKS}.LearningRateMonitor}}]", "no logger"),
    (f"logger={SPY}", "must be a subclass of .*Logger"),
    (f"limit_val_batches=0 {PLATEAU}", "scheduler.monitor=train/loss"),
]


def test_the_tables_cover_every_argument_of_the_trainer():
    names = set(inspect.signature(pl.Trainer).parameters)
    assert names == arguments.ACCEPTED.keys() | arguments.REFUSED.keys()
    assert names <= {case.partition("=")[0] for case, _ in WORKING + REFUSED}


@pytest.mark.slow
@pytest.mark.parametrize(("case", "obeyed"), WORKING, ids=[case[:40] for case, _ in WORKING])
def test_an_argument_works(case, obeyed):
    run(f"++trainer.{case} +trainer.callbacks=[{SPY}] refit={'val_' in case or 'logger' in case}")
    (spy,) = spies
    assert obeyed(spy)


@pytest.mark.slow
@pytest.mark.parametrize(("case", "reason"), REFUSED, ids=[case[:40] for case, _ in REFUSED])
def test_an_argument_is_refused_with_the_reason(case, reason):
    with pytest.raises(UserError, match=reason):
        run(f"++trainer.{case}")


@pytest.mark.slow
def test_barebones_and_callbacks_leave_the_result_as_it_is(tmp_path):
    plain, bare, watched = (
        run(options, checkpoints=tmp_path)[0].metrics
        for options in ("", "+trainer.barebones=true", f"trainer.callbacks={SPY} trainer.logger={CSV}")
    )
    assert plain == bare == watched


@pytest.mark.parametrize("multi_label", [False, True])
def test_callbacks_and_loggers_see_the_metrics_of_each_epoch(multi_label):
    options = f"patience=null optimizer.lr=0.1 trainer.callbacks=[{SPY}] trainer.logger={CSV}"
    evaluation, epochs = run(f"{options} trainer.precision=32-true", multi_label)
    for name in ("train/loss", "val/loss"):
        expected = pytest.approx([epoch[name] for epoch in epochs])
        assert [metrics[name] for metrics in spies[0].metrics] == expected
        assert logged()[name].dropna().tolist() == expected
    rows, task = evaluation.split.rows("val"), evaluation.pipeline.task
    logits = next(evaluation.pipeline.learner.logits(evaluation.inputs, rows)).values
    chosen = [set(np.array(task.classes)[(row == row.max()) | ((row > 0) & multi_label)]) for row in logits]
    right = [
        names == set(label.split("|")) for names, label in zip(chosen, evaluation.labels[rows], strict=True)
    ]
    assert 0 < np.mean(right) < 1
    assert spies[0].metrics[-1]["val/accuracy"] == pytest.approx(np.mean(right))


def test_the_usual_callbacks_follow_the_model_and_neither_its_fallback_nor_its_refit():
    callbacks = (
        f"{{stop:{{{CALLBACKS}.EarlyStopping,monitor:val/loss,min_delta:9,patience:2}},spy:{SPY},"
        f"save:{{{CALLBACKS}.ModelCheckpoint,monitor:val/accuracy,mode:max}},"
        f"rate:{{{CALLBACKS}.LearningRateMonitor}}}}"
    )
    options = f"+trainer.callbacks={callbacks} +trainer.logger={CSV} {PLATEAU} refit=true"
    _, epochs = run(options, base="model=stgcn features.passes=1 trainer.accelerator=cpu")
    assert len(epochs) == logged()["train/loss"].count() == 3
    assert logged()["lr-Adam"].dropna().tolist() == [epoch["lr"] for epoch in epochs]
    assert len(spies) == len(list(Path().rglob("*.ckpt"))) == 1


def test_the_best_weights_return_when_not_every_epoch_validates():
    options = (
        "optimizer.lr=1 optimizer.monitor=loss patience=4 trainer.max_epochs=30 trainer.precision=32-true"
    )
    evaluation, epochs = run(f"{options} +trainer.check_val_every_n_epoch=3")
    losses = {epoch["epoch"]: epoch["val/loss"] for epoch in epochs if "val/loss" in epoch}
    best, learner = min(losses, key=losses.get), evaluation.pipeline.learner
    assert (learner.epochs, len(epochs)) == (best, best + 6)
    rows = evaluation.split.rows("val")
    targets = torch.from_numpy(evaluation.pipeline.task.encode(evaluation.labels[rows]))
    logits = torch.from_numpy(next(learner.logits(evaluation.inputs, rows)).values)
    loss = torch.nn.functional.cross_entropy(logits, targets)
    assert loss.item() == pytest.approx(losses[best], rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheduler", "shares"),
    [
        (f"scheduler={{{SCHEDULERS}.StepLR,step_size:2,gamma:0.1}}", [1, 1, 0.1, 0.1]),
        (
            f"scheduler={{{SCHEDULERS}.ExponentialLR,gamma:0.5,interval:step}} "
            "+trainer.limit_train_batches=2",
            [1, 1 / 4, 1 / 16, 1 / 64],
        ),
        (f"scheduler={{{SCHEDULERS}.CosineAnnealingLR}}", (1 + np.cos(np.pi * np.arange(4) / 4)) / 2),
        (PLATEAU, [1, 1, 0.5, 0.25]),
        (f"{PLATEAU} +trainer.check_val_every_n_epoch=2", [1, 1, 1, 1]),
    ],
)
def test_a_scheduler_sets_the_rate_of_the_fit_and_of_the_refit(scheduler, shares):
    run(f"{scheduler} patience=null refit=true trainer.callbacks=[{{_target_:{__name__}.RefitSpy}}]")
    fit, refit = spies
    assert fit.rates == refit.rates == pytest.approx(1e-3 * np.array(shares))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (f"{PLATEAU} optimizer.warmup=0.1", "optimizer.warmup=null"),
        (f"{PLATEAU} +scheduler.monitor=loss", "choose from val/loss"),
        (f"{PLATEAU} +scheduler.interval=step", "Leave out scheduler.interval"),
        ("scheduler=StepLR", "needs a _target_.*lr_scheduler"),
        (f"scheduler={{{SCHEDULERS}.StepLR}}", "step_size"),
        (f"scheduler={{{SCHEDULERS}.OneCycleLR,max_lr:0.1,total_steps:5}}", "cannot train with scheduler"),
    ],
)
def test_a_bad_scheduler_is_explained(options, reason):
    with pytest.raises(UserError, match=reason):
        run(options)


@pytest.mark.slow
def test_schedulers_and_callbacks_resume_as_if_undisturbed(tmp_path):
    stop = f"{{{CALLBACKS}.EarlyStopping,monitor:val/loss,min_delta:9,patience:5}}"
    save = f"{{{CALLBACKS}.ModelCheckpoint,monitor:val/loss}}"
    options = f"{PLATEAU} patience=null trainer.max_epochs=9 trainer.callbacks=[{stop},{save},{SPY}]"
    _, whole = run(options)
    with pytest.raises(KeyboardInterrupt):
        run(options, stop_after=4, checkpoints=tmp_path / "resume", checkpoint_seconds=0)
    _, resumed = run(options, checkpoints=tmp_path / "resume")
    assert (len(whole), len(spies[-1].metrics)) == (6, 3)
    assert [epoch | {"seconds": 0} for epoch in resumed] == [epoch | {"seconds": 0} for epoch in whole]


def test_weight_averaging_gives_the_saved_weights():
    averaging = f"{{{CALLBACKS}.StochasticWeightAveraging,swa_lrs:0.01,swa_epoch_start:2}}"
    evaluation, _ = run(f"patience=null trainer.callbacks=[{averaging},{SPY}]")
    (callback,) = [c for c in spies[0].trainer.callbacks if type(c).__name__ == "StochasticWeightAveraging"]
    assert callback.n_averaged > 1
    torch.testing.assert_close(
        list(evaluation.pipeline.learner.network.parameters()), list(callback._average_model.parameters())
    )


def test_the_dual_solver_hands_over_to_lightning():
    base = "model=tfidf_lr optimizer.fewest_classes=2 trainer.accelerator=cpu"
    assert len(run("+trainer.logger=false +trainer.deterministic=true", base=base)[1]) == 1
    assert len(run(f"trainer.callbacks=[{SPY}]", base=base)[1]) == len(spies[0].metrics) > 1


def test_a_model_without_lightning_says_so(caplog):
    for options in (f"+trainer.callbacks=[{SPY}]", "+trainer.gradient_clip_val=1", PLATEAU):
        with pytest.raises(MismatchError, match="model=auto does not train with Lightning"):
            wiring.pipeline(settings_of("model=auto", options))
    wiring.pipeline(settings_of("model=auto", "trainer.max_epochs=3", "+trainer.logger=false"))
    assert "trainer.max_epochs does not affect it" in caplog.text


def test_a_profilers_report_is_shown(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("pytorch_lightning"), "handlers", [caplog.handler])
    run("+trainer.profiler=simple")
    assert "Profiler Report" in caplog.text


def test_an_error_in_the_users_callback_keeps_its_traceback():
    with pytest.raises(ZeroDivisionError):
        run(f"trainer.callbacks=[{{_target_:{__name__}.Broken}}]")


def test_the_default_path_logs_nothing_through_lightning(monkeypatch):
    monkeypatch.setattr(pl.LightningModule, "log", None)
    assert len(run("")[1]) == 4
    assert not list(Path().iterdir())


def test_a_classifier_takes_them_as_options_and_saves_no_target():
    Path("local_hooks.py").write_text(f"from {__name__} import Spy\nclass Mine(Spy): ...")
    options = {
        "optimizer": "adam",
        "trainer.max_epochs": 2,
        "trainer.callbacks": [{"_target_": "local_hooks.Mine"}],
        "trainer.logger": {"_target_": "pytorch_lightning.loggers.CSVLogger", "save_dir": "logs"},
        "scheduler": {"_target_": "torch.optim.lr_scheduler.ExponentialLR", "gamma": 0.5},
    }
    corpus = toy_corpus()
    Classifier("tfidf_lr", options=options).fit(corpus.texts, corpus.labels).save("saved")
    assert spies[0].rates == [1e-3, 5e-4]
    assert logged()["val/accuracy"].count() == 2
    stored = b"".join(file.read_bytes() for file in Path("saved").rglob("*") if file.is_file())
    assert not any(word in stored for word in (b"_target_", b"local_hooks", b"lr_scheduler"))


@pytest.mark.slow
def test_each_job_of_a_sweep_keeps_its_own_files(lexigraph, store):
    options = f"{SMALL} dataset.rows=200 dataset.classes=3 +trainer.check_val_every_n_epoch=2 seed=0,1"
    extras = f"+trainer.logger={CSV}", f"+trainer.callbacks=[{{{CALLBACKS}.ModelCheckpoint}}]"
    lexigraph("run", "-m", *options.split(), *extras, "hydra.sweep.dir=sweep")
    jobs = [file.parent for file in Path("sweep").glob("*/history.csv")]
    assert len(jobs) == 2
    for job in jobs:
        (curves,), (_,) = job.rglob("metrics.csv"), job.rglob("*.ckpt")
        history = pd.read_csv(job / "history.csv")["val/loss"]
        assert history.isna().tolist() == [True, False, True, False]
        assert pd.read_csv(curves)["val/loss"].dropna().tolist() == pytest.approx(
            history.dropna().tolist(), 1e-4
        )
        client = mlflow.MlflowClient(f"sqlite:///{store}")
        points = client.get_metric_history(json_of(job / "run.json")["mlflow_run"], "curve/val/loss")
        assert sorted(point.step for point in points) == [2, 4]


@pytest.mark.slow
def test_a_model_that_needs_no_lightning_does_not_import_it():
    program = (
        "import sys, lexigraph\n"
        "options = {'optimizer.fewest_classes': 2, 'trainer.accelerator': 'cpu'}\n"
        "lexigraph.Classifier('tfidf_lr', options=options).fit(['pan', 'saw'] * 20, [0, 1] * 20)\n"
        "assert 'pytorch_lightning' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
