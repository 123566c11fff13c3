/* What the logs of cuBLAS and cuBLASLt have in common. */
#ifndef KERNRANK_IMPORT_CUBLAS_TERMS_H
#define KERNRANK_IMPORT_CUBLAS_TERMS_H

#include "import/reader.h"

enum { MAX_LOGGED_PAIRS = 40 };

/* The arguments of a call, or of a descriptor. Pairs that do not fit are not kept. */
struct pairs {
    struct pair {
        const char *key, *value;
    } items[MAX_LOGGED_PAIRS];
    size_t count;
};

void pairs_add(struct pairs *pairs, const char *key, const char *value);
/* The key's value, whatever its letter case; otherwise `fallback`. */
const char *pairs_get(const struct pairs *pairs, const char *key, const char *fallback);

extern const struct choice cublas_dtypes[]; /* "16F" of CUDA_R_16F, and so on */

/* The functions below take names with or without their CUDA_ or CUBLAS_ prefix. */
struct cublas_type_names {
    const char *a, *b, *d, *compute;
};
/* Sets `types`, and `math` for a pedantic compute type. `allowed` is the handle's own shortcut. */
bool cublas_set_types(struct gemm *gemm, struct cublas_type_names names, enum shortcut allowed,
                      struct error *error);
bool cublas_parse_transpose(const char *name, int *transpose, struct error *error);
/* Sets `align` from the addresses of A, B and the result, which are hexadecimal text or NULL. */
void cublas_set_alignment(struct draft *draft, const char *const addresses[3]);
bool cublas_check_sizes(const struct gemm *gemm, struct error *error);

#endif
