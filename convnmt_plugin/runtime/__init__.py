"""A finished model: its folder, and the two searches that translate with it."""
