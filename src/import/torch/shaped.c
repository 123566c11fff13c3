/* PyTorch's operators on one tensor: reductions, softmax, norms, top-k and PReLU. */
#include "base/integer.h"
#include "import/torch/call.h"
#include "operations/norm/norm.h"
#include "operations/prelu/prelu.h"
#include "operations/reduce/reduce.h"
#include "operations/softmax/softmax.h"
#include "operations/topk/topk.h"

#define UNRECORDED "its scalar arguments are not in the trace; PyTorch records them from 2.1 on"

static bool set_type(struct draft *draft, const char *key, const struct torch_argument *tensor,
                     struct error *error) {
    struct element_type type;
    return element_type_parse(tensor->type.text, &type, error) &&
           (!type.is_complex || error_set(error, "complex numbers")) &&
           draft_set(draft, key, dtype_name(type.dtype), error);
}

static bool is_unrecorded(const struct torch_argument *argument) {
    return *argument->type.text && !*argument->value.text;
}

/* A dimension, or a list of them. None and an empty list mean all. */
static bool read_axes(const struct torch_argument *dims, struct draft *draft, struct error *error) {
    struct label axes = {"all"};
    size_t length = 0;
    for (const char *at = dims->value.text; *at; at++) {
        if (strchr("[] ", *at))
            continue;
        axes.text[length++] = (char)(*at == ',' ? '+' : *at);
        axes.text[length] = '\0';
    }
    return draft_set(draft, "axes", axes.text, error);
}

/* An axis of length 1 may have any stride, and gets that of a dense tensor. */
static bool read_strides(const struct torch_argument *source, struct reduce *r,
                         struct error *error) {
    struct shape strides = {source->shape.rank};
    int64_t dense = 1;
    bool is_dense = true;
    for (int axis = strides.rank - 1; axis >= 0; axis--) {
        bool counts = source->shape.size[axis] > 1 && source->stride[axis] != STRIDE_UNKNOWN;
        strides.size[axis] = counts ? source->stride[axis] : dense;
        is_dense &= strides.size[axis] == dense;
        dense = saturating_mul(dense, source->shape.size[axis]);
        if (!strides.size[axis])
            return error_set(error, "an expanded tensor, with a stride of 0");
    }
    if (!is_dense)
        r->strides = strides;
    return true;
}

/* The arguments are (self, [p], dim, keepdim, [dtype]), or without dim (self, [p], [dtype]). */
bool torch_reduce(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *source = call->arguments, *rest = source + 1;
    struct reduce *r = reduce_to_edit(&draft->problem);
    const char *func = call->op->variant;
    if (!func) {
        double p = torch_number(rest, 2);
        func = p == 1 ? "norm1" : p == 2 ? "norm2" : p == HUGE_VAL ? "amax" : NULL;
        if (!func || is_unrecorded(rest))
            return error_set(error, func ? UNRECORDED : "a norm other than 1, 2 and inf");
        rest++;
    }
    bool has_dims = strcmp(rest[1].type.text, "Scalar") == 0;
    const struct torch_argument *dtype = has_dims ? rest + 2 : rest;
    r->shape = source->shape;
    if (has_dims && is_unrecorded(rest + 1) && r->shape.rank > 1)
        return error_set(error, UNRECORDED);
    if (!draft_set(draft, "func", func, error) || !set_type(draft, "dtype", source, error) ||
        (has_dims && !read_axes(rest, draft, error)) || !read_strides(source, r, error))
        return false;
    if (has_dims && text_list_has("max min", call->op->name)) {
        r->indices = true;
        r->index_type = DTYPE_I64;
    }
    int out = dtype_is_integer(r->dtype) && !func_selects(r->func) ? DTYPE_I64 : r->dtype;
    return torch_scalar_type(dtype, &out, error) && draft_set(draft, "out", dtype_name(out), error);
}

/* Drops the axes of length 1 after `dim`, which must then be the last. */
static bool read_rows(const struct torch_argument *source, const struct torch_argument *dim,
                      struct shape *shape, struct draft *draft, struct error *error) {
    double axis = torch_number(dim, -1);
    if (is_unrecorded(dim))
        draft_assume(draft, "the last axis, where the trace does not record scalar arguments");
    *shape = source->shape;
    axis += axis < 0 ? shape->rank : 0;
    while (shape->rank - 1 > axis && shape->rank > 1 && shape->size[shape->rank - 1] == 1)
        shape->rank--;
    return (shape->rank - 1 == axis || error_set(error, "an axis that is not the last")) &&
           set_type(draft, "dtype", source, error);
}

/* (self, dim, half_to_float), or backward (grad, output, dim, input_dtype). */
bool torch_softmax(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *source = &call->arguments[call->op->first];
    struct softmax *s = (void *)draft->problem.parameters;
    s->backward = call->op->first;
    if (!read_rows(source, source + 1, &s->shape, draft, error))
        return false;
    int other = s->backward || torch_number(source + 2, 0) == 0 ? s->dtype : DTYPE_F32;
    return (!s->backward || torch_scalar_type(source + 2, &other, error)) &&
           (other == s->dtype || error_set(error, "a source and a result of different types")) &&
           draft_set(draft, "log", call->op->variant, error);
}

/* (input, normalized_shape, weight, [bias], eps), or backward (grad, input, normalized_shape,
 * [mean], rstd, weight, ...). */
bool torch_norm(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *source = &call->arguments[call->op->first];
    struct norm *n = (void *)draft->problem.parameters;
    n->backward = call->op->first;
    n->shape = source->shape;
    if (!draft_set(draft, "func", call->op->variant, error) ||
        !set_type(draft, "dtype", source, error))
        return false;
    int is_layer = n->func == NORM_LAYER;
    const struct torch_argument *weights = source + 2 + (n->backward ? 1 + is_layer : 0);
    int axes = 1;
    for (const char *at = source[1].value.text; *at; at++)
        axes += *at == ',';
    for (axes = GREATER(axes, weights->shape.rank); axes > 1 && n->shape.rank > 1; axes--) {
        int last = --n->shape.rank;
        n->shape.size[last - 1] = saturating_mul(n->shape.size[last - 1], n->shape.size[last]);
    }
    if (!n->backward)
        n->eps = torch_number(weights + 1 + is_layer, n->eps);
    if (!weights->shape.rank || (is_layer && !weights[1].shape.rank))
        draft_assume(draft,
                     "a norm with weights, and LayerNorm with a bias, where a call lacks them");
    return !weights->shape.rank || set_type(draft, "wtype", weights, error);
}

/* (self, k, dim, largest, sorted) */
bool torch_topk(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *arguments = call->arguments;
    struct topk *t = (void *)draft->problem.parameters;
    if (!*arguments[1].value.text)
        return error_set(error, UNRECORDED);
    if (torch_number(&arguments[3], 1) == 0)
        return error_set(error, "the smallest values");
    return read_rows(arguments, &arguments[2], &t->shape, draft, error) &&
           draft_set(draft, "k", arguments[1].value.text, error);
}

/* (self, weight), or backward (grad, self, weight). A vector of slopes is for the channels. */
bool torch_prelu(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *source = &call->arguments[call->op->first], *slopes = source + 1;
    struct prelu *p = prelu_to_edit(&draft->problem);
    p->direction = call->op->first ? PRELU_BACKWARD : PRELU_FORWARD;
    p->shape = source->shape;
    if (slopes->shape.rank == p->shape.rank)
        p->weights = slopes->shape;
    else if (!slopes->shape.rank || slopes->shape.size[0] == 1)
        p->weights = (struct shape){1, {1}};
    if (p->shape.rank > 2 && source->stride[1] == 1 && p->shape.size[1] > 1 &&
        source->stride[p->shape.rank - 1] > 1)
        p->layout = LAYOUT_CHANNELS_LAST;
    return set_type(draft, "dtype", source, error) && set_type(draft, "wtype", slopes, error);
}
