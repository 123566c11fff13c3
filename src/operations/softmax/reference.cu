#include "operations/softmax/reference.h"

#define MATHS softmax_maths
#define FOLD softmax_fold
#define MERGE softmax_merge
#define FINISH softmax_finish
#include "device/cuda/support/passes.cuh"
