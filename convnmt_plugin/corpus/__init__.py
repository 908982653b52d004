"""Parallel text: its formats, its cleaning and splitting, and its word alignments."""
