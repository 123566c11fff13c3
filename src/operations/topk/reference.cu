#include "operations/topk/reference.h"

#define MATHS topk_maths
#define FOLD topk_fold
#define MERGE topk_merge
#define FINISH topk_finish
#include "device/cuda/support/passes.cuh"
