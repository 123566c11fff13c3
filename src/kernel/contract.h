/* Kernel files: CUDA source that declares its own tunables, constraints and launches, as
 * kernrank-kernel(7) describes. Built-in kernels and users' kernels are the same thing.
 *
 * This layer is text and arithmetic only. It turns (file, problem, configuration) into a recipe
 * (kernel/recipe.h): a complete translation unit and a list of launches. */
#ifndef KERNRANK_KERNEL_CONTRACT_H
#define KERNRANK_KERNEL_CONTRACT_H

#include "kernel/source_head.h"
#include "problem/capacity.h"
#include "problem/facts.h"
#include "problem/problem.h"

struct recipe;
struct kernel_file;
struct user_file;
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

enum kernel_role {
    ROLE_CANDIDATE,
    ROLE_BASELINE, /* the plain general kernel that speed-ups are measured against */
    ROLE_FLOOR,    /* only moves the problem's bytes, and computes no answer */
};

/* `path` is for messages and for the provider's name, which is the file's name without its
 * extension. Errors give path and line. */
struct kernel_file *kernel_file_parse(const char *path, const char *source, struct error *error);
/* The name of `meant`, which may be NULL, stands for that very definition in the file. */
struct kernel_file *kernel_file_parse_for(const struct operation *meant, const char *path,
                                          const char *source, struct error *error);
/* The same for a user's file that was read from `path`, which may also be a cubin or PTX, have its
 * directives beside it, or declare an operation. */
struct kernel_file *kernel_file_load(const struct operation *meant, const char *path,
                                     const struct user_file *user, struct error *error);
void kernel_file_free(struct kernel_file *file);
const char *kernel_file_name(const struct kernel_file *file);
bool kernel_file_serves(const struct kernel_file *file, const struct operation *operation);
/* The operation that it declares, or NULL. */
const struct operation *kernel_file_declared(const struct kernel_file *file);
enum kernel_role kernel_file_role(const struct kernel_file *file);
bool kernel_file_takes_optional_operands(const struct kernel_file *file);

/* Makes the recipe of one configuration, which may end in a capacity. Fails, with the reason and an
 * empty recipe, if the configuration is malformed or not valid. */
bool kernel_file_build(const struct kernel_file *file, const struct problem *problem,
                       const struct kernel_target *target, const char *config,
                       struct recipe *recipe, struct error *error);

/* NULL, with the reason, if the file does not apply to the problem or none of its configurations
 * is valid. With a capacity, which may be NULL, they are those that take its sizes at run time. The
 * file must outlive the space. The configurations are only worked out when they are asked for. */
struct kernel_space *kernel_space_open(const struct kernel_file *file,
                                       const struct problem *problem,
                                       const struct capacity *capacity,
                                       const struct kernel_target *target, struct error *error);
void kernel_space_close(struct kernel_space *space);
/* For a file of ROLE_BASELINE: whether it has that role in this problem. */
bool kernel_space_is_baseline(const struct kernel_space *space);
/* The number of valid configurations. */
size_t kernel_space_size(struct kernel_space *space);
/* Configurations are text such as "block=256,unroll=4", or "default" without tunables, and
 * then any capacity. Appends valid ones number `first` and on, at most `count`, the most promising
 * first. */
void kernel_space_list(struct kernel_space *space, size_t first, size_t count,
                       struct strings *configs);
/* Appends the valid configurations that are a small change away. */
void kernel_space_neighbours(struct kernel_space *space, const char *config,
                             struct strings *configs);
/* As kernel_file_build, for the space's problem. */
bool kernel_space_build(const struct kernel_space *space, const char *config, struct recipe *recipe,
                        struct error *error);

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
