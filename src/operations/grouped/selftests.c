/* The cases of `kernrank selftest` for a grouped GEMM. */
#include "operations/grouped/grouped.h"

const struct selftest_group grouped_selftests[] = {
    {"grouped",
     DATA_RANDOM,
     {"grouped m=136 n=19 k=272 groups=1 types=bf16,e4m3",
      "grouped m=37 n=19 k=53 groups=3 sizes=zipf types=f16,e4m3",
      "grouped m=24 n=301 k=144 groups=3 sizes=44+0+257 types=bf16,e4m3",
      "grouped m=136 n=8 k=144 groups=128 sizes=zipf types=bf16,e4m3"}},
    {"grouped pipelines",
     DATA_RANDOM,
     {"grouped m=200 n=301 k=400 groups=3 sizes=44+0+257 types=bf16,f16,e4m3",
      "grouped m=256 n=1031 k=256 groups=128 sizes=zipf types=bf16,e4m3",
      "grouped m=72 n=700 k=144 groups=512 sizes=even,zipf types=bf16,e4m3",
      "grouped m=1032 n=6001 k=272 groups=5 sizes=zipf types=bf16,e4m3"},
     .gibibytes = 1},
    {0},
};
