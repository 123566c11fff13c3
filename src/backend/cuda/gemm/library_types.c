#include "backend/cuda/gemm/library_types.h"

cudaDataType_t library_type(int dtype, bool is_complex) {
    static const cudaDataType_t real[DTYPE_COUNT] = {
        [DTYPE_F16] = CUDA_R_16F, [DTYPE_BF16] = CUDA_R_16BF,    [DTYPE_F32] = CUDA_R_32F,
        [DTYPE_F64] = CUDA_R_64F, [DTYPE_E4M3] = CUDA_R_8F_E4M3, [DTYPE_E5M2] = CUDA_R_8F_E5M2,
        [DTYPE_I8] = CUDA_R_8I,   [DTYPE_I32] = CUDA_R_32I,
    };
    if (!is_complex)
        return real[dtype];
    return dtype == DTYPE_I8 ? CUDA_C_8I : dtype == DTYPE_F32 ? CUDA_C_32F : CUDA_C_64F;
}

static cublasComputeType_t compute_type(const struct gemm_types *types, bool pedantic) {
    switch (types->shortcut) {
    case SHORTCUT_TF32:
        return CUBLAS_COMPUTE_32F_FAST_TF32;
    case SHORTCUT_F16:
        return CUBLAS_COMPUTE_32F_FAST_16F;
    case SHORTCUT_BF16:
        return CUBLAS_COMPUTE_32F_FAST_16BF;
    case SHORTCUT_NONE:
        break;
    }
    switch (types->accumulator) {
    case DTYPE_F16:
        return pedantic ? CUBLAS_COMPUTE_16F_PEDANTIC : CUBLAS_COMPUTE_16F;
    case DTYPE_F64:
        return pedantic ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
    case DTYPE_I32:
        return pedantic ? CUBLAS_COMPUTE_32I_PEDANTIC : CUBLAS_COMPUTE_32I;
    default:
        return pedantic ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
    }
}

struct library_types library_types_of(const struct gemm *g) {
    static const cublasOperation_t operations_by_transpose[] = {CUBLAS_OP_N, CUBLAS_OP_T,
                                                                CUBLAS_OP_C};
    struct gemm_types types = gemm_types_of(g);
    struct library_types out = {
        library_type(types.a, types.is_complex),
        library_type(types.b, types.is_complex),
        library_type(types.d, types.is_complex),
        library_type(types.accumulator, types.is_complex),
        compute_type(&types, g->math == MATH_PEDANTIC),
        operations_by_transpose[g->ta],
        operations_by_transpose[g->tb],
    };
    element_store(types.accumulator, &out.alpha, 0, g->alpha);
    element_store(types.accumulator, &out.beta, 0, g->beta);
    return out;
}

cublasLtEpilogue_t library_epilogue(int epilogue) {
    int activation = epilogue & ~EPILOGUE_BIAS;
    int code = (epilogue & EPILOGUE_BIAS ? CUBLASLT_EPILOGUE_BIAS : 0) |
               (activation == ACTIVATION_RELU ? CUBLASLT_EPILOGUE_RELU : 0) |
               (activation == ACTIVATION_GELU ? CUBLASLT_EPILOGUE_GELU : 0);
    return code ? (cublasLtEpilogue_t)code : CUBLASLT_EPILOGUE_DEFAULT;
}
