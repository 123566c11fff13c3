#include "problem/maths/prelu.h"

#define MATHS prelu_maths
#define FOLD prelu_fold
#define MERGE prelu_merge
#define FINISH prelu_finish
#include "backend/cuda/reference/passes.cuh"
