"""fastText's classifier: `train FOLDER OVERRIDES...` once, then `predict FOLDER`, file to file."""

import sys
from pathlib import Path

import fasttext

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    if sys.argv[1] == "train":
        from benchmarks.peers.common import job

        task = job()
        (folder / "titles.txt").write_text("".join(f"{text}\n" for text in task.corpus.texts))
        labelled = (
            f"__label__{task.targets[row]} {task.corpus.texts[row].lower()}\n" for row in task.rows[0]
        )
        (folder / "train.txt").write_text("".join(labelled))
        # Only the model's size matters to the time of a prediction.
        fasttext.train_supervised(str(folder / "train.txt"), epoch=1, verbose=0).save_model(
            str(folder / "fasttext.bin")
        )
    else:
        model = fasttext.load_model(str(folder / "fasttext.bin"))
        labels, confidences = model.predict((folder / "titles.txt").read_text().lower().splitlines())
        lines = (
            f"{row},{label[0]},{sure[0]:.6g}\n"
            for row, (label, sure) in enumerate(zip(labels, confidences, strict=True))
        )
        (folder / "fasttext.csv").write_text("".join(lines))
