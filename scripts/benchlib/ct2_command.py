"""What a user of CTranslate2 would write: raw lines in, raw lines out, through sacremoses and subword-nmt.

ct2_command.py MODEL CODES SOURCE TARGET BEAM BATCH THREADS SHORTLIST
"""

import sys

sys.modules["torch"] = sys.modules["transformers"] = None  # Its converters would import them, only to be slow.

import ctranslate2  # noqa: E402
from sacremoses import MosesDetokenizer, MosesTokenizer  # noqa: E402
from subword_nmt.apply_bpe import BPE  # noqa: E402

model, codes, source, target = sys.argv[1:5]
beam, batch, threads, shortlist = map(int, sys.argv[5:])
translator = ctranslate2.Translator(model, compute_type="int8", inter_threads=threads, intra_threads=1)
tokenizer, detokenizer = MosesTokenizer(source), MosesDetokenizer(target)
with open(codes, encoding="utf-8") as file:
    bpe = BPE(file)
# The model learned sentences that start in lower case.
sentences = [bpe.segment_tokens(tokenizer.tokenize(line[0].lower() + line[1:], escape=False)) for line in sys.stdin]
options = {"beam_size": beam, "use_vmap": bool(shortlist), "max_decoding_length": 2 * max(map(len, sentences)) + 10}
for result in translator.translate_batch(sentences, max_batch_size=batch, **options):
    text = detokenizer.detokenize(" ".join(result.hypotheses[0]).replace("@@ ", "").split())
    print(text[:1].upper() + text[1:])
