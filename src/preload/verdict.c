#include "preload/verdict.h"

#define DESC "CUBLASLT_MATMUL_DESC_"

const char *verdict_text(enum verdict verdict) {
    static const char *const texts[VERDICT_COUNT] = {
        [VERDICT_SEEN] = "seen",
        [VERDICT_REPLACED] = "replaced",
        [VERDICT_REPLACED_FROM_RANGE] = "replaced from a range",
        [VERDICT_DEVICE_SCALARS] = "alpha and beta are in device memory",
        [VERDICT_NOT_RANKED] = "the results do not have this problem",
        [VERDICT_PAST_SPAN] = "the size is past the span of a range table",
        [VERDICT_NO_GAIN] = "nothing that can be applied beat the default",
        [VERDICT_NO_GAIN_IN_RANGE] = "the range table keeps the default at this size",
        [VERDICT_HOST_BOUND] =
            "outside a graph, the winner costs the host too much for what it saves",
        [VERDICT_OWN_AS_FAST] = "the framework's own kernel is as fast",
        [VERDICT_NOT_COMPARED] = "no race with the framework's own kernel was possible",
        [VERDICT_OTHER_SCALARS] = "the winner holds only for another alpha or beta",
        [VERDICT_PRECISION] = "the winner sums in a precision that the call does not allow",
        [VERDICT_OUT_OF_PLACE] = "the winner needs C and D to be one matrix",
        [VERDICT_BIAS_ALIGNMENT] = "the winner needs a bias that is aligned to 256 bytes",
        [VERDICT_UNSUITED] = "the operands do not suit the winner, as by their alignment",
        [VERDICT_OTHER_LIBRARY] = "the results are for another version of cuBLAS",
        [VERDICT_OTHER_GPU] = "the results are for another GPU",
        [VERDICT_SMALLER_SHARE] = "the stream has fewer multiprocessors than the ranking had",
        [VERDICT_ENVIRONMENT] = "an environment variable may change what cuBLAS computes",
        [VERDICT_NO_CONTEXT] = "the thread has no CUDA context yet, or the driver is too old",
        [VERDICT_NO_SCRATCH] = "there was no scratch memory for the winner",
        [VERDICT_NOT_LAUNCHED] = "the winner cannot be launched",
        [VERDICT_SIZE_REFUSED] = "the range's winner cannot be launched at this size",
        [VERDICT_CHECKED] = "the winner's answer was compared with the library's",
        [VERDICT_FAILED_CHECK] = "the winner failed the check",
        [VERDICT_EMPTY] = "there is nothing to multiply",
        [VERDICT_ODD_TYPES] = "no problem has these types",
        [VERDICT_ODD_LAYOUT] = "no problem has this layout",
        [VERDICT_ODD_EPILOGUE] = "no problem has this epilogue",
        [VERDICT_ODD_SCALARS] = "alpha or beta is complex, a vector or out of range",
        [VERDICT_ODD_MODE] = "no problem has this math mode, emulation or limit on multiprocessors",
        [VERDICT_ODD_SCALE_TYPE] = DESC "SCALE_TYPE is not the type of the sums",
        [VERDICT_ODD_SM_COUNT] = DESC "SM_COUNT_TARGET is set",
        [VERDICT_ODD_TRANSC] = DESC "TRANSC is set",
        [VERDICT_ODD_FILL_MODE] = DESC "FILL_MODE is set",
        [VERDICT_ODD_C_SCALE] = DESC "C_SCALE_POINTER is set",
        [VERDICT_ODD_D_SCALE] = DESC "D_SCALE_POINTER is set",
        [VERDICT_ODD_AMAX] = DESC "AMAX_D_POINTER is set",
        [VERDICT_ODD_SCALED_TYPES] = DESC "A_SCALE_POINTER or B_SCALE_POINTER is set without fp8",
        [VERDICT_ODD_SCALE_MODES] =
            DESC "A_SCALE_MODE and B_SCALE_MODE are neither both SCALAR_32F, nor both "
                 "OUTER_VEC_32F, nor BLK128x128_32F and VEC128_32F with a column-major result",
        [VERDICT_ODD_SCALED_BATCH] =
            "CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT is above 1, with row or block scales",
        [VERDICT_ODD_SCALE_POINTERS] =
            DESC "A_SCALE_POINTER or B_SCALE_POINTER is null or not aligned to 16 bytes",
        [VERDICT_ODD_BIAS_POINTER] = DESC "BIAS_POINTER is null or not aligned to 16 bytes",
        [VERDICT_ODD_BIAS_STRIDE] = DESC "BIAS_BATCH_STRIDE is set",
        [VERDICT_ODD_BIAS_TYPE] = DESC "BIAS_DATA_TYPE is not the usual one for these types",
        [VERDICT_ODD_ATTRIBUTE] = "a cuBLASLt attribute that kernrank does not know is set",
        [VERDICT_REFUSED] = "the library refused it",
    };
    return texts[verdict];
}
