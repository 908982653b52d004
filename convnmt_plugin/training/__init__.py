"""From raw files, through fairseq's binarizer and trainer, to a model folder."""
