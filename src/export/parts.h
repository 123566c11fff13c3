/* The pieces of a header that header.c leaves to others. Private to this folder. */
#ifndef KERNRANK_EXPORT_PARTS_H
#define KERNRANK_EXPORT_PARTS_H

#include "base/strmap.h"
#include "device/devices.h"
#include "dispatch/dispatch.h"
#include "export/template.h"
#include "kernel/recipe.h"
#include "runtime/span.h"

/* What has a recipe in the header: a ranked problem, or the high end of a range. */
struct header_point {
    struct tuple key;
    const struct problem *problem;
    const struct conditions *conditions;
    const struct row *row; /* without a candidate where a range keeps the default */
    double time_us;
    struct row_list rivals;  /* the rows of its ranking, if it has one */
    const struct span *span; /* NULL in the table of a sweep */
};

/* Appends to the pieces `nodes`, `maps`, `steps` and `recipes`. A header's entry points list their
 * operands as the operation's kernels take them, so the operands are numbered that way. */
void recipe_source_add(struct template *template, const struct operation *operation,
                       const struct runtime_recipe *recipe, size_t number, size_t first_step);
/* For a header without steps, since C has no empty arrays. */
void recipe_source_add_filler(struct template *template);
/* Appends to the piece `spans`. */
void recipe_source_add_span(struct template *template, const struct runtime_span *span,
                            size_t table, bool pinned);

/* All zeros is a header without kernels. */
struct kernel_part {
    struct strmap units; /* each distinct source, to its number */
    struct strings includes;
    struct compile_jobs binaries; /* one for each unit; without a source if none is wanted */
    struct VEC_OF(struct kernel_place {
        size_t unit;
        int kernel;
    }) places;                              /* of each kernel */
    size_t binary_count, source_count;      /* of the units that the header holds in each form */
    const struct device_info *compiled_for; /* NULL until there is a kernel */
    bool is_arch_specific;                  /* some unit needs a target such as sm_90a */
};
/* Whether nvcc must compile the recipe's kernels for a target such as sm_90a. */
bool kernel_part_is_arch_specific(const struct recipe *recipe);
/* Adds the recipe's kernels, and their source unless the header has it already. A standalone source
 * cannot stand in a header, so its binary takes its place. */
bool kernel_part_add(struct kernel_part *part, struct template *template,
                     const struct header_point *point, const struct recipe *recipe,
                     bool with_binaries, struct error *error);
/* Compiles the binaries, and fills in the pieces that depend on all the units. */
bool kernel_part_finish(struct kernel_part *part, struct template *template, struct error *error);
void kernel_part_free(struct kernel_part *part);

/* `member` is any problem of the table. */
void gemm_part_add_table(struct template *template, const struct keys *keys,
                         const struct problem *member, size_t number);
/* This and shaped_part_add_point also set the recipe's problem, as their entry points give it. */
void gemm_part_add_point(struct template *template, const struct header_point *point,
                         struct runtime_recipe *recipe);
void gemm_part_finish(struct template *template);
bool gemm_part_span(const struct span *span, struct runtime_span *out, struct error *error);

/* For any operation but gemm. All zeros is a header without one. */
struct shaped_part {
    struct strmap kinds; /* the names given so far, with their numbers */
    struct VEC_OF(const struct operation *) declared;
};
/* Before a table's points: fails unless the header has, or can get, an entry point for them. */
bool shaped_part_admit(struct shaped_part *part, struct template *template,
                       const struct operation *operation, struct error *error);
void shaped_part_add_point(struct shaped_part *part, struct template *template,
                           const struct header_point *point, struct runtime_recipe *recipe);
bool shaped_part_span(struct shaped_part *part, struct template *template, const struct span *span,
                      struct runtime_span *out, struct error *error);
void shaped_part_free(struct shaped_part *part);

/* Appends the operation's function, which passes that number of a call, to the piece `declared`. */
bool declared_part_add(struct template *template, const struct operation *operation, int call,
                       struct error *error);

#endif
