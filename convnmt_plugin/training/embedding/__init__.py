"""`convnmt train --task embed`: from sentences or pairs to a sentence encoder."""
