"""Says what to type where fairseq's parser would list every choice, or only name a flag that it does not know."""

import argparse
import re
from typing import NoReturn

ADVICE = {
    r"invalid choice: '(conv_encoder_gru|conv_sentence_encoder|convnmt_)": "Add --user-dir convnmt_plugin.",
    r"unrecognized .*--(word-penalty|unk-offset|select-vocabulary|\w+-words|both-ways|cpu-bf16)\b": (
        "Add --task convnmt_translation."
    ),
    r"unrecognized .*--(en|de)coder-hidden-size\b": "convnmt's architectures take --hidden-dim.",
    r"unrecognized .*--encoder-bidirectional\b": "convnmt's architectures take --encoder-type bilstm.",
}


class AdvisingParser(argparse.ArgumentParser):
    """An error for which there is advice is told with that, and without the pages of usage."""

    def error(self, message: str) -> NoReturn:
        if advice := [remedy for pattern, remedy in ADVICE.items() if re.search(pattern, message)]:
            self.exit(2, f"{self.prog}: {message.partition(' (choose from')[0]}. {' '.join(advice)}\n")
        super().error(message)
