/* The descriptor of an operation: everything that differs between operations. Each has a folder
 * under src/operations or is declared by a user's file (kernel/declared), and the rest of the
 * program knows it only through this struct. */
#ifndef KERNRANK_PROBLEM_OPERATION_H
#define KERNRANK_PROBLEM_OPERATION_H

#include "problem/inputs.h"

enum { MAX_FIELDS = 29, MAX_VARIANTS = 4, MAX_PASSES = 4, MATHS_BYTES = 1024 };
enum { OPERATION_NAME_SIZE = 24, DEFINITION_SIZE = 16 };

/* In a problem's line, this key picks one definition of a declared operation. */
#define DEFINITION_KEY "definition"

struct workload;
struct call_sizes;
struct constants;
struct problem;
struct recipe;
struct recipe_order;
struct variant;

/* The reference of one problem; see maths/reference.h. */
struct maths {
    int pass_count;
    struct pass passes[MAX_PASSES];
    /* By slot, the number of doubles that the reference keeps between passes, such as a mean for
     * each row. A pass writes such a slot like an output, and later passes read it like an input.
     * The problem has no tensor in it, so no candidate sees it. */
    int64_t intermediates[MAX_TENSORS];
    /* If not 0, a GPU computes a whole reference of one pass with the operation's own kernel,
     * kr_reference_tiles, in this many tiles. */
    int64_t tiles;
    /* A struct of the operation's own, which its reference kernels take by value. */
    _Alignas(int64_t) unsigned char of[MATHS_BYTES];
};

/* A candidate on the CPU. An operation's loops differ in the order in which they walk memory, and
 * they sum in double precision. */
struct loop {
    const char *name; /* NULL ends a list; the first is the baseline */
    const char *description;
    void (*run)(const struct workload *workload);
    /* Optional: why it cannot compute the problem, or NULL if it can. */
    const char *(*refusal)(const struct problem *problem);
};

/* Turns a candidate of a provider that is not a kernel file into a recipe; see kernel/recipe.h. */
struct recipe_maker {
    const char *provider; /* NULL ends a list */
    bool (*make)(const struct recipe_order *order, const char *config, struct recipe *recipe,
                 struct error *error);
};

/* Cases for `kernrank selftest`. Groups of one name are run together, whatever their operations. */
struct selftest_group {
    const char *name; /* NULL ends a list */
    enum data_kind data;
    const char *lines[16]; /* in the problem grammar, sweeps included; ends in NULL */
    int64_t gibibytes;     /* of device memory that it needs, if that is much */
};

struct operation {
    const char *name; /* also that of its folder */
    const char *summary;
    const struct field *fields;          /* offsets lead into struct problem */
    const char *example, *small_example; /* lines that suit a GPU and a CPU */
    /* Works out the "auto" fields and checks the fields against each other. */
    bool (*complete)(struct problem *problem, struct error *error);
    /* Describes the slots that the problem uses, the main input in slot 0. The others arrive
     * zeroed. */
    void (*tensors)(const struct problem *problem, enum data_kind data, struct tensor *tensors);
    /* The kinds of data, as a set of bits, that a right kernel is sure to pass on. */
    unsigned (*designed_inputs)(const struct problem *problem);
    /* Floating-point operations of one call; NULL where speed is a matter of bytes alone. */
    double (*flops)(const struct problem *problem);
    /* With that: how many of them a multiprocessor can do in a clock; 0 if that is unknown. */
    double (*flops_per_clock)(const struct problem *problem, int64_t arch);

    /* The reference on the host. The folder's reference.cu gives a GPU the same functions. */
    void (*maths)(const struct problem *problem, struct maths *maths);
    struct fold (*fold)(const struct maths *maths, const struct source *inputs,
                        struct stretch stretch);
    int (*finish)(const struct maths *maths, const struct source *inputs, struct stretch stretch,
                  const struct fold *fold, struct expected *out);

    /* By slot, the names of a kernel's pointer parameters; NULL for a slot that is not passed. */
    const char *kernel_operands[MAX_TENSORS];
    /* The slots among those, as bits, that only a file which asks for them gets; they come last. */
    unsigned optional_operands;
    /* Adds the KR_ macros of a kernel file, the same names for every problem. */
    void (*constants)(const struct problem *problem, struct constants *constants);
    /* Optional: adds those that a kernel file can take at run time; see kernel/call_sizes.h. */
    bool (*call_sizes)(const struct problem *largest, struct recipe *recipe,
                       struct call_sizes *sizes, struct error *error);
    /* Optional: why the problem rules out a kernel with this enum trait, or NULL. */
    const char *(*trait_objection)(const struct problem *problem, int trait);
    const struct loop *loops;
    const struct selftest_group *selftests;

    const struct recipe_maker *recipe_makers; /* optional */
    /* Optional, where a library gives the baselines, but no program could call it in that way: why
     * not. */
    const char *library_caveat;
    /* Optional: up to MAX_VARIANTS problems worth measuring as advice. */
    int (*variants)(const struct problem *problem, struct variant *variants);
    /* Optional: a problem of the same types, with sides of `size`, bound by arithmetic alone. */
    bool (*peak)(const struct problem *problem, int64_t size, struct problem *peak);
    /* Optional: sentences on what in the layout holds the problem back. */
    void (*hints)(const struct problem *problem, struct strings *hints);

    /* The rest is for a declared operation, whose reference is a kernel. It has no passes, loops or
     * self-tests. */
    const char *declaration;          /* the text that restores it; NULL for a built-in one */
    char definition[DEFINITION_SIZE]; /* a digest of that, which covers the reference's code too */
    const char *prelude;              /* source that its kernel files get after the usual prelude */
    /* Turns a problem into the one that its reference kernel is compiled for. */
    void (*as_reference)(struct problem *problem);
};

/* Defines `fold` and `finish` for a descriptor from the functions of its reference.h, which take
 * the operation's own struct. */
#define DEFINE_FOLD_AND_FINISH(own_fold, own_finish)                                             \
    static struct fold fold(const struct maths *m, const struct source *in, struct stretch at) { \
        return own_fold((const void *)m->of, in, at);                                            \
    }                                                                                            \
    static int finish(const struct maths *m, const struct source *in, struct stretch at,         \
                      const struct fold *sum, struct expected *out) {                            \
        return own_finish((const void *)m->of, in, at, sum, out);                                \
    }

/* Ends in NULL. The build makes it from the list in src/operations/build.am. */
extern const struct operation *const operations[];

/* Any thread may call the following. */

/* The built-in operations and then one for each declared name; NULL past the last. */
const struct operation *operation_at(size_t index);
/* Every definition of every declared name; NULL past the last. */
const struct operation *operation_definition_at(size_t index);
const struct operation *operation_built_in(const char *name); /* or NULL */
/* A declared name stands for the definition that was last chosen, or else for its only one. */
const struct operation *operation_find(const char *name, struct error *error);
const struct operation *operation_find_defined(const char *name, const char *definition,
                                               struct error *error);
const struct operation *operation_declared_as(const char *declaration); /* or NULL */
/* Whether its name alone stands for it. */
bool operation_is_implied(const struct operation *operation);
/* Appends " definition=..." for a declared operation: `always`, or where the name does not imply
 * it.
 */
void operation_add_definition(const struct operation *operation, bool always, struct strbuf *line);

/* Keeps a declared operation for the life of the process and returns it, unless that definition is
 * known: then it returns the known one. So one definition has one address. */
const struct operation *operation_register(const struct operation *operation);
void operation_choose(const struct operation *operation); /* a registered one */

#endif
