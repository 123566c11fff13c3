#include "operations/prelu/reference.h"

#define MATHS prelu_maths
#define FOLD prelu_fold
#define FINISH prelu_finish
#include "device/cuda/support/passes.cuh"
