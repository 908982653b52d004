"""This is what a user of CTranslate2 would write: raw lines in, raw lines out, through sacremoses and subword-nmt.

ct2_command.py MODEL CODES SOURCE TARGET BEAM BATCH THREADS SHORTLIST
"""

import json
import re
import sys
from pathlib import Path

sys.modules["torch"] = sys.modules["transformers"] = None  # Its converters would import them, only to be slow.

import ctranslate2  # noqa: E402
from sacremoses import MosesDetokenizer, MosesTokenizer  # noqa: E402
from subword_nmt.apply_bpe import BPE  # noqa: E402

model, codes, source, target = sys.argv[1:5]
beam, batch, threads, shortlist = map(int, sys.argv[5:])
translator = ctranslate2.Translator(
    model, compute_type="int8", inter_threads=threads, intra_threads=1, max_queued_batches=-1
)
tokenizer = MosesTokenizer(source)
detokenizer = MosesDetokenizer(target)
vocabulary = json.loads(min(Path(model).glob("*_vocabulary.json")).read_bytes())  # the shared one, or the source's
with open(codes, encoding="utf-8") as file:
    bpe = BPE(file, vocab=set(vocabulary))
# The model learned sentences that start in lower case.
sentences = [bpe.segment_tokens(tokenizer.tokenize(line[0].lower() + line[1:], escape=False)) for line in sys.stdin]
order = sorted(range(len(sentences)), key=lambda i: len(sentences[i]))
pending = []
for start in range(0, len(order), batch):
    taken = [sentences[i] for i in order[start : start + batch]]
    longest = 2 * len(taken[-1]) + 12
    pending += translator.translate_batch(
        taken, asynchronous=True, beam_size=beam, use_vmap=bool(shortlist), max_decoding_length=longest
    )
for _, result in sorted(zip(order, pending)):
    tokens = re.sub("@@ | ?￭ ?|▁", "", " ".join(result.result().hypotheses[0])).split()
    text = detokenizer.detokenize(tokens)
    print(text[:1].upper() + text[1:])
