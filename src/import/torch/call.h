/* A call of one of PyTorch's operators, as a profiler trace or Inductor's log gives it. */
#ifndef KERNRANK_IMPORT_TORCH_CALL_H
#define KERNRANK_IMPORT_TORCH_CALL_H

#include "import/reader.h"

enum { MAX_TORCH_ARGUMENTS = 14, STRIDE_UNKNOWN = -1 };

/* An argument that was not given is all zeros. */
struct torch_argument {
    struct shape shape;       /* of a tensor; a rank above MAX_RANK is too many to keep */
    int64_t stride[MAX_RANK]; /* STRIDE_UNKNOWN where the file does not say */
    struct label type;        /* "c10::Half", "Scalar" or "ScalarList"; "" for None or unknown */
    struct label value;       /* of a scalar or a list, such as "[0, 2]"; "" if unknown */
};

struct torch_call {
    const struct torch_operator *op;
    struct torch_argument arguments[MAX_TORCH_ARGUMENTS + 1]; /* the last is never given */
    int count;
    bool is_linear; /* if the strides are unknown, the second matrix is taken to be transposed */
};

struct torch_operator {
    const char *name; /* without aten:: */
    const struct operation *operation;
    /* Fills in a blank draft, or says why the call must be left out. NULL if every call must be. */
    bool (*read)(const struct torch_call *call, struct draft *draft, struct error *error);
    const char *variant; /* what `read` needs to tell this operator from its relatives */
    int first;           /* the position of the main tensor, or of the first of two matrices */
};

/* NULL for an operator that is none of our business. */
const struct torch_operator *torch_operator_named(const char *name);
/* The call's problem, or why it must be left out. */
bool torch_call_read(const struct torch_call *call, struct draft *draft, struct error *error);

/* For the readers of operators. */
bool torch_is_tensor(const struct torch_argument *argument);
/* A scalar's value, with True as 1; `fallback` if it is None or was not recorded. */
double torch_number(const struct torch_argument *argument, double fallback);
/* Changes the dtype to the one that a ScalarType argument names, if it names one. */
bool torch_scalar_type(const struct torch_argument *argument, int *dtype, struct error *error);

typedef bool torch_reader(const struct torch_call *call, struct draft *draft, struct error *error);
torch_reader torch_product, torch_scaled_product, torch_grouped_product, torch_reduce,
    torch_softmax, torch_norm, torch_topk, torch_prelu;

#endif
