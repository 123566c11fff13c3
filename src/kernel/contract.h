/* Kernel files: CUDA source that declares its own tunables, constraints and launches, as
 * kernrank-kernel(7) describes. Built-in kernels and users' kernels are the same thing.
 *
 * This layer is text and arithmetic only. It turns (file, problem, configuration) into a complete
 * translation unit and a list of launches, of which kernel/recipe.h makes a recipe. */
#ifndef KERNRANK_KERNEL_CONTRACT_H
#define KERNRANK_KERNEL_CONTRACT_H

#include "kernel/scanner.h"
#include "problem/facts.h"
#include "problem/problem.h"
#include "runtime/recipe.h"

enum { MAX_KERNEL_LAUNCHES = 4, MAX_KERNEL_COUNTERS = 1 << 21 };

struct kernel_file;
struct kernel_space; /* the configurations of one file that are valid for one problem */

struct kernel_target {
    int arch; /* 90 for sm_90 */
    int sm_count, threads_per_sm;
    int64_t shared_bytes; /* the most that one block can ask for */
    int64_t l2_bytes, workspace_bytes;
};

static inline struct kernel_target kernel_target_of(const struct device_info *info,
                                                    int64_t workspace_bytes) {
    return (struct kernel_target){
        (int)info->arch,    (int)info->sm_count, (int)info->threads_per_sm,
        info->shared_bytes, info->l2_bytes,      workspace_bytes};
}

/* Every kernel takes the problem's operands as pointers, as the descriptor's
 * `kernel_operands` lists them (null where a problem does not use one), then `void *workspace`,
 * then `unsigned *counters`. */
struct kernel_launch {
    struct word name; /* of an extern "C" __global__ function */
    struct runtime_geometry geometry;
};

struct kernel_build {
    char *source; /* includes nothing but embedded headers and the toolkit's */
    struct kernel_launch launches[MAX_KERNEL_LAUNCHES];
    int launch_count;
    int64_t workspace_bytes; /* holds anything at the start of a call */
    int64_t counters;        /* how many; zero at the start of a call, which must leave them so */
    unsigned traits;         /* enum trait */
    char *description;       /* the configuration in words */
};

/* `path` is for messages and for the provider's name, which is the file's name without its
 * extension. Errors give path and line. */
struct kernel_file *kernel_file_parse(const char *path, const char *source, struct error *error);
void kernel_file_free(struct kernel_file *file);
const char *kernel_file_name(const struct kernel_file *file);
bool kernel_file_serves(const struct kernel_file *file, const struct operation *operation);
/* Whether it is the plain general kernel that speed-ups are measured against. */
bool kernel_file_is_baseline(const struct kernel_file *file);
/* Whether it only moves the problem's bytes, to show the floor, and computes no answer. */
bool kernel_file_is_floor(const struct kernel_file *file);

/* NULL, with the reason, if the file does not apply to the problem or none of its configurations
 * is valid. The file must outlive it. */
struct kernel_space *kernel_space_open(const struct kernel_file *file,
                                       const struct problem *problem,
                                       const struct kernel_target *target, struct error *error);
void kernel_space_close(struct kernel_space *space);
/* The number of valid configurations. */
size_t kernel_space_size(const struct kernel_space *space);
/* Configurations are text such as "block=256,unroll=4", or "default" without tunables.
 * Appends valid ones number `first` and on, at most `count`, the most promising first. */
void kernel_space_list(const struct kernel_space *space, size_t first, size_t count,
                       struct strings *configs);
/* Appends the valid configurations that are a small change away. */
void kernel_space_neighbours(const struct kernel_space *space, const char *config,
                             struct strings *configs);
/* Fails, with the reason, if the configuration is malformed or not valid here. */
bool kernel_space_build(const struct kernel_space *space, const char *config,
                        struct kernel_build *build, struct error *error);
/* All of the above, for one configuration of the file with this path and text. */
bool kernel_build_once(const char *path, const char *source, const struct problem *problem,
                       const struct kernel_target *target, const char *config,
                       struct kernel_build *build, struct error *error);
void kernel_build_free(struct kernel_build *build);

/* The embedded path of built-in kernel file number `index`, or NULL past the last. They are the
 * embedded .cu files of operations/NAME/kernels, baselines first. */
const char *builtin_kernel_path(size_t index);
/* The embedded path of the built-in kernel file behind that provider of the operation, or NULL. */
const char *builtin_kernel_named(const struct operation *operation, const char *provider);
/* The embedded text at a path under src/, or NULL. */
const char *builtin_kernel_text(const char *path);
/* The source, to be freed, of the operation's reference kernels; for NULL, of the kernels that
 * fill, compare and time. */
char *builtin_support_source(const struct operation *operation) NEVER_NULL;

#endif
