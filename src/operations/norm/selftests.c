/* The cases of `kernrank selftest` for the norms. */
#include "operations/norm/norm.h"

const struct selftest_group norm_selftests[] = {
    {"norm",
     DATA_RANDOM,
     {"norm func=rms,layer dir=fwd,bwd shape=3x37x197 dtype=f16 residual=yes",
      "norm func=rms,layer dir=bwd shape=90x768 dtype=bf16 wtype=f32",
      "norm func=rms shape=700x5 dtype=bf16 eps=1e-6",
      "norm func=layer dir=fwd,bwd shape=3x20001 dtype=f32",
      "norm func=layer shape=300007 dtype=f32"}},
    {0},
};
