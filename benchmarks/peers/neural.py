"""Plain PyTorch loops at the papers' settings: `cnn_rand`, `lstm` or `swem`."""

import sys

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.peers.common import fit, job


class Cnn(nn.Module):
    def __init__(self, words: int, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(
            torch.empty(words, 300).uniform_(-0.25, 0.25), freeze=False
        )
        self.convolutions = nn.ModuleList(nn.Conv1d(300, 100, width, padding=4) for width in (3, 4, 5))
        self.out = nn.Sequential(nn.Dropout(0.5), nn.Linear(300, classes))

    def forward(self, words: Tensor) -> Tensor:
        embedded = self.embedding(words).transpose(1, 2)
        return self.out(torch.cat([layer(embedded).relu().amax(2) for layer in self.convolutions], 1))


class Lstm(nn.Module):
    def __init__(self, words: int, classes: int) -> None:
        super().__init__()
        self.embedding, self.lstm = (
            nn.Embedding(words, 64),
            nn.LSTM(64, 128, 2, batch_first=True, dropout=0.2),
        )
        self.out = nn.Sequential(nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, classes))

    def forward(self, words: Tensor) -> Tensor:
        return self.out(self.lstm(self.embedding(words))[0][torch.arange(len(words)), (words > 0).sum(1) - 1])


if __name__ == "__main__":
    torch.manual_seed(0)
    name, task = sys.argv[1], job()
    tokens, classes = task.documents.tokens, task.documents.classes
    if name == "swem":
        x = torch.from_numpy(task.stage("features"))
        stack = [
            nn.Linear(128, 256),
            nn.ReLU(),
            nn.Linear(256, 512),
            nn.ReLU(),
            nn.Linear(512, 1024),
            nn.ReLU(),
        ]
        model: nn.Module = nn.Sequential(*stack, nn.Dropout(0.3), nn.Linear(1024, classes))
    else:
        rows = torch.from_numpy(tokens.ids + 1).long().tensor_split(tokens.starts[1:-1].tolist())
        x = nn.utils.rnn.pad_sequence(list(rows), batch_first=True)
        model = (Cnn if name == "cnn_rand" else Lstm)(len(tokens.words) + 1, classes)
    x, y, model = x.to(task.device), torch.from_numpy(task.targets).to(task.device), model.to(task.device)
    optimizer, batch_size, epochs = {
        "cnn_rand": (torch.optim.Adadelta(model.parameters(), rho=0.95), 50, 25),
        "lstm": (torch.optim.Adam(model.parameters(), 1e-3), 128, 10),
        "swem": (torch.optim.Adam(model.parameters(), 2e-4), 50, 100),
    }[name]
    train, val = map(torch.from_numpy, task.rows)

    def epoch() -> tuple[float, float]:
        model.train()
        for batch in train[torch.randperm(len(train))].split(batch_size):
            optimizer.zero_grad()
            F.cross_entropy(model(x[batch]), y[batch]).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            accuracy = (model(x[val]).argmax(1) == y[val]).float().mean().item()
        return -accuracy, accuracy

    fit(epoch, epochs, patience=5)
