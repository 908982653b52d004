"""Text as it is read, split and joined again: the same in training and in use."""
