"""Scores, and the page that describes a run."""
