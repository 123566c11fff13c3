#include "problem/maths/reduce.h"

#define MATHS reduce_maths
#define FOLD reduce_fold
#define MERGE reduce_merge
#define FINISH reduce_finish
#include "backend/cuda/reference/passes.cuh"
