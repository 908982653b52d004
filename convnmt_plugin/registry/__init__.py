"""Importing this package registers our models, tasks, criteria, optimiser and schedules with fairseq."""

from convnmt_plugin.registry import (
    annealing,
    criterion,
    embedding,
    models,
    optimizer,
    prefetching,
    rehearsing,
    schedules,
    task,
)

__all__ = [
    "annealing",
    "criterion",
    "embedding",
    "models",
    "optimizer",
    "prefetching",
    "rehearsing",
    "schedules",
    "task",
]
