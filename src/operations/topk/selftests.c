/* The cases of `kernrank selftest` for top-k. */
#include "operations/topk/topk.h"

const struct selftest_group topk_selftests[] = {
    {"topk",
     DATA_RANDOM,
     {"topk shape=3x37x197 k=6 dtype=f16,f32", "topk shape=700x3 k=3 dtype=bf16 itype=i32",
      "topk shape=5x2048 k=200 dtype=f16", "topk shape=3x50257 k=50 dtype=bf16",
      "topk shape=70001 k=1000 dtype=f32"}},
    {"topk with a large k",
     DATA_RANDOM,
     {"topk shape=37x4099 k=128,1024 dtype=f16,f32", "topk shape=300x13,65 k=13 dtype=bf16",
      "topk shape=9x20000 k=300 dtype=bf16", "topk shape=5x513 k=513 dtype=f32"},
     .gibibytes = 1},
    {0},
};
