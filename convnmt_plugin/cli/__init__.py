"""The `convnmt` command: argument parsing and printing only. Slow imports wait until a command needs them."""
