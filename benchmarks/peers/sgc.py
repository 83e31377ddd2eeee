"""TextSGC with Â² made by stock PyG. With `topics`, gensim's LDA joins it: the hybrid."""

import sys

import numpy as np
import torch
import torch.nn.functional as F
from torch_geometric.nn import SimpleConv

from benchmarks.peers.common import Job, job, report
from benchmarks.peers.gcn import as_torch


def topic_shares(task: Job) -> np.ndarray:
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel

    texts = task.documents.tokens.lists()
    words = Dictionary(texts)
    bags = [words.doc2bow(text) for text in texts]
    lda = LdaModel(
        bags, task.documents.classes, words, chunksize=100, passes=10, eval_every=None, random_state=0
    )
    weights = lda.inference(bags)[0]
    return weights / weights.sum(1, keepdims=True)


if __name__ == "__main__":
    task = job()
    graph, (train, val) = task.stage("graph").matrix, task.rows
    adjacency, rows = as_torch(graph, task.device), np.concatenate([train, val])
    squared = SimpleConv()(torch.from_numpy(graph[rows].T.toarray("C")).to(task.device), adjacency).T
    low, high = squared[: len(train)].aminmax(dim=0)
    x = ((squared - low) / (high - low))[:, high > low]
    if "topics" in sys.argv:
        x = torch.cat([x, torch.from_numpy(topic_shares(task)[rows]).to(x)], 1)
    y = torch.from_numpy(task.targets[rows]).to(task.device)
    linear = torch.nn.Linear(x.shape[1], task.documents.classes, bias=False, device=task.device)
    optimizer = torch.optim.LBFGS(linear.parameters())

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(linear(x[: len(train)]), y[: len(train)])
        loss = loss + task.settings.optimizer["weight_decay"] / 2 * linear.weight.square().sum()
        loss.backward()
        return loss

    for _ in range(3):
        optimizer.step(objective)
    report((linear(x[len(train) :]).argmax(1) == y[len(train) :]).float().mean().item())
