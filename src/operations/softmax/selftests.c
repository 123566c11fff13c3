/* The cases of `kernrank selftest` for softmax. */
#include "operations/softmax/softmax.h"

const struct selftest_group softmax_selftests[] = {
    {"softmax",
     DATA_RANDOM,
     {"softmax shape=3x37x197 dtype=f16 log=no,yes dir=fwd,bwd", "softmax shape=700x3 dtype=f32",
      "softmax shape=19x2048 dtype=bf16", "softmax shape=3x50257 dtype=bf16 log=yes",
      "softmax shape=300007 dtype=f32 dir=fwd,bwd"}},
    {0},
};
