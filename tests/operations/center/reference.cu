#include "operations/center/reference.h"

#define MATHS center
#define FOLD center_fold
#define FINISH center_finish
#include "device/cuda/support/passes.cuh"
