#include "operations/gemm/reference.cu"
