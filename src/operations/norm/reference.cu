#include "operations/norm/reference.h"

#define MATHS norm_maths
#define FOLD norm_fold
#define MERGE norm_merge
#define FINISH norm_finish
#include "device/cuda/support/passes.cuh"
