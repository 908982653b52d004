"""Importing this package registers our models, task, criterion, optimiser and schedules with fairseq."""

from convnmt_plugin.registry import criterion, models, optimizer, schedules, task

__all__ = ["criterion", "models", "optimizer", "schedules", "task"]
