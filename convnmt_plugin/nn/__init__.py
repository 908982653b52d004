"""The mathematics, in plain PyTorch. Shapes: B sentences, S source positions, T target positions, d a width."""
