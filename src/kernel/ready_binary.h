/* What a cubin or a PTX file says about itself. */
#ifndef KERNRANK_KERNEL_READY_BINARY_H
#define KERNRANK_KERNEL_READY_BINARY_H

#include "base/text.h"

struct ready_kernel {
    char *name;
    unsigned block[3]; /* that .reqntid demands; else zeros */
};

struct ready_binary {
    int arch; /* 90 for sm_90 */
    bool is_ptx;
    bool is_specific;  /* PTX for a target such as sm_90a */
    bool needs_shared; /* its only kernel is known to have dynamic shared memory */
    struct VEC_OF(struct ready_kernel) kernels;

    /* From the JSON file that Triton writes beside it. */
    bool has_metadata;
    int64_t shared_bytes;
    int unused_scratch_pointers; /* the kernel's last parameters, if all of them may be null */
};

/* Free the binary whether or not this succeeds. */
bool ready_binary_parse(const struct strbuf *bytes, struct ready_binary *binary,
                        struct error *error);
void ready_binary_free(struct ready_binary *binary);
bool ready_binary_suits(const struct ready_binary *binary, int arch, struct error *error);
/* The kernel of that name, or the only one that C++ has mangled from it. The reason of a failure
 * lacks its subject, the file. */
const struct ready_kernel *ready_binary_find(const struct ready_binary *binary, const char *name,
                                             struct error *error);

#endif
