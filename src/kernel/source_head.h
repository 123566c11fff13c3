/* The first lines of a recipe's source, which say how it is to be compiled. The source thus holds
 * all that a compiler, a cache or an export has to know. */
#ifndef KERNRANK_KERNEL_SOURCE_HEAD_H
#define KERNRANK_KERNEL_SOURCE_HEAD_H

#include "base/text.h"

/* Comes first if the source needs its GPU's own instructions, such as those of sm_90a. */
#define KERNEL_ARCH_SPECIFIC_LINE "#define KR_ARCH_SPECIFIC 1\n"

static inline bool kernel_source_is_arch_specific(const char *source) {
    return text_starts_with(source, KERNEL_ARCH_SPECIFIC_LINE);
}

/* None of its texts holds a line break. All zeros is the head of a built-in kernel. */
struct source_head {
    /* The code was not written for kernrank: its kernels have C++ names, it may hold host code, and
     * it can be exported only as a binary. Only such a source has the other members. */
    bool is_standalone;
    struct strings folders, options; /* absolute include folders; one word for each option */
    char *binary_path;               /* a cubin or PTX file that takes the place of a compilation */
    uint64_t binary_hash;
};

void source_head_write(const struct source_head *head, struct strbuf *source);
struct source_head source_head_read(const char *source);
void source_head_free(struct source_head *head);
bool source_is_standalone(const char *source);

/* Begins the message of a static assertion that kernrank adds to a standalone source. */
#define OWN_ASSERTION "kernrank: "

/* A standalone source points a variable of this name and number at each of its kernels, so its PTX
 * gives their mangled names. These then travel behind the binary, which loaders do not mind. */
#define KERNEL_VARIABLE "kr_kernel_"
/* Appends to a binary the names that `ptx` gives those variables. */
void source_append_symbols(const char *ptx, struct strbuf *binary);
/* One of those, to be freed; empty if there is none. */
char *source_find_symbol(const struct strbuf *binary, int kernel) NEVER_NULL;

#endif
