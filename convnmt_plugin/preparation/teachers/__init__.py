"""A teacher is a translator that writes one side of a run's training pairs."""
