"""Importing this package registers our models, tasks, criteria, optimiser and schedules with fairseq."""

from convnmt_plugin.registry import criterion, embedding, models, optimizer, schedules, task

__all__ = ["criterion", "embedding", "models", "optimizer", "schedules", "task"]
