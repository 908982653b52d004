// setup.py compiles this file once for each instruction set, into a library that nn/fused/library.py loads.
#ifdef __AVX512BF16__
#include "bfloat16.h"
#else
#include "float32.h"
#endif

#include "convolution.h"
#include "loss.h"
#include "muon.h"
#include "product.h"
#include "recurrence.h"
#include "residual.h"
