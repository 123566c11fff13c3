#include "import/torch/call.h"

#include "operations/grouped/grouped.h"
#include "operations/norm/norm.h"
#include "operations/prelu/prelu.h"
#include "operations/reduce/reduce.h"
#include "operations/softmax/softmax.h"
#include "operations/topk/topk.h"

/* Operators such as linear, matmul and softmax are not listed: they do their work through these. */
static const struct torch_operator operators[] = {
    {"mm", &gemm_operation, torch_product},
    {"bmm", &gemm_operation, torch_product},
    {"_int_mm", &gemm_operation, torch_product},
    {"addmm", &gemm_operation, torch_product, .first = 1},
    {"addmm_", &gemm_operation, torch_product, .first = 1},
    {"addmv", &gemm_operation, torch_product, .first = 1},
    {"addmv_", &gemm_operation, torch_product, .first = 1},
    {"baddbmm", &gemm_operation, torch_product, .first = 1},
    {"baddbmm_", &gemm_operation, torch_product, .first = 1},
    {"_addmm_activation", &gemm_operation, torch_product, "activation", 1},
    {"_scaled_mm", &gemm_operation, torch_scaled_product},
    {"_scaled_mm_v2", &gemm_operation, torch_scaled_product, "recipes"},
    {"_grouped_mm", &grouped_operation, torch_grouped_product},
    {"_scaled_grouped_mm", &grouped_operation, torch_grouped_product, "scales"},
    {"_scaled_grouped_mm_v2", &grouped_operation, torch_grouped_product, "recipes"},
    {"sum", &reduce_operation, torch_reduce, "sum"},
    {"mean", &reduce_operation, torch_reduce, "mean"},
    {"prod", &reduce_operation, torch_reduce, "prod"},
    {"max", &reduce_operation, torch_reduce, "max"},
    {"min", &reduce_operation, torch_reduce, "min"},
    {"amax", &reduce_operation, torch_reduce, "max"},
    {"amin", &reduce_operation, torch_reduce, "min"},
    {"argmax", &reduce_operation, torch_reduce, "argmax"},
    {"argmin", &reduce_operation, torch_reduce, "argmin"},
    {"norm", &reduce_operation, torch_reduce},
    {"linalg_vector_norm", &reduce_operation, torch_reduce},
    {"_softmax", &softmax_operation, torch_softmax, "no"},
    {"_log_softmax", &softmax_operation, torch_softmax, "yes"},
    {"_softmax_backward_data", &softmax_operation, torch_softmax, "no", 1},
    {"_log_softmax_backward_data", &softmax_operation, torch_softmax, "yes", 1},
    {"native_layer_norm", &norm_operation, torch_norm, "layer"},
    {"native_layer_norm_backward", &norm_operation, torch_norm, "layer", 1},
    {"rms_norm", &norm_operation, torch_norm, "rms"},
    {"_fused_rms_norm", &norm_operation, torch_norm, "rms"},
    {"_fused_rms_norm_backward", &norm_operation, torch_norm, "rms", 1},
    {"topk", &topk_operation, torch_topk},
    {"prelu", &prelu_operation, torch_prelu},
    {"_prelu_kernel", &prelu_operation, torch_prelu},
    {"prelu_backward", &prelu_operation, torch_prelu, .first = 1},
    {"_prelu_kernel_backward", &prelu_operation, torch_prelu, .first = 1},

    /* Work that a reader of the profile might expect to find in it. */
    {"addbmm"},
    {"dot"},
    {"convolution"},
    {"convolution_backward"},
    {"_flash_attention_forward"},
    {"_flash_attention_backward"},
    {"_efficient_attention_forward"},
    {"_efficient_attention_backward"},
    {"_cudnn_attention_forward"},
    {"_cudnn_attention_backward"},
    {"_scaled_dot_product_flash_attention"},
    {"_scaled_dot_product_efficient_attention"},
    {"_scaled_dot_product_cudnn_attention"},
    {"_scaled_dot_product_flash_attention_for_cpu"},
    {"_weight_int4pack_mm"},
    {"_weight_int8pack_mm"},
    {"_cslt_sparse_mm"},
    {"_foreach_norm"},
    {"native_batch_norm"},
    {"native_group_norm"},
    {"logsumexp"},
    {"std"},
    {"var"},
    {"var_mean"},
};

const struct torch_operator *torch_operator_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (strcmp(operators[i].name, name) == 0)
            return &operators[i];
    return NULL;
}

bool torch_call_read(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_operator *op = call->op;
    if (!op->read)
        return error_set(error, "aten::%s, which is not an operation of kernrank", op->name);
    for (int i = 0; i < call->count; i++) {
        const struct shape *shape = &call->arguments[i].shape;
        if (shape->rank > MAX_RANK)
            return error_set(error, "aten::%s: more than %d axes", op->name, MAX_RANK);
        for (int axis = 0; axis < shape->rank; axis++)
            if (shape->size[axis] < 1)
                return error_set(error, "aten::%s: an empty tensor", op->name);
    }
    *draft = (struct draft){tally_blank(op->operation)};
    bool ok = call->arguments[op->first].shape.rank ? op->read(call, draft, error)
                                                    : error_set(error, "a tensor without axes");
    return ok || error_prefix(error, "aten::%s", op->name);
}

bool torch_is_tensor(const struct torch_argument *argument) {
    const char *type = argument->type.text;
    return argument->shape.rank || (*type && !strstr(type, "Scalar") && !strstr(type, "List"));
}

double torch_number(const struct torch_argument *argument, double fallback) {
    const char *text = argument->value.text + (*argument->value.text == '[');
    char *end;
    double number = strtod(text, &end);
    return end > text && !isnan(number) ? number
           : strcmp(text, "True") == 0  ? 1
           : strcmp(text, "False") == 0 ? 0
                                        : fallback;
}

bool torch_scalar_type(const struct torch_argument *argument, int *dtype, struct error *error) {
    static const struct choice numbered[] = {{"1", DTYPE_I8},    {"3", DTYPE_I32},
                                             {"4", DTYPE_I64},   {"5", DTYPE_F16},
                                             {"6", DTYPE_F32},   {"7", DTYPE_F64},
                                             {"15", DTYPE_BF16}, {"23", DTYPE_E5M2},
                                             {"24", DTYPE_E4M3}, {0}};
    return !*argument->value.text || word_find(numbered, argument->value.text, dtype) ||
           error_set(error, "a result of ScalarType %s", argument->value.text);
}
