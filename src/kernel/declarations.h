/* What the //kr lines of a kernel file declare. Private to this folder. */
#ifndef KERNRANK_KERNEL_DECLARATIONS_H
#define KERNRANK_KERNEL_DECLARATIONS_H

#include "base/strbuf.h"
#include "kernel/contract.h"
#include "kernel/expression.h"
#include "kernel/ready_binary.h"
#include "kernel/recipe.h"
#include "kernel/source_head.h"

enum { MAX_TUNABLES = 16, MAX_CONFIGURATIONS = 1 << 18 };

struct tunable {
    int symbol;
    struct word key; /* its name in a configuration */
    struct VEC_OF(int64_t) values;
    bool is_optional; /* a configuration leaves it out at its first value */
};

enum statement_kind {
    STATEMENT_LET,
    STATEMENT_APPLIES,
    STATEMENT_REQUIRE,
    STATEMENT_PREFER,
    STATEMENT_WORKSPACE,
    STATEMENT_COUNTERS,
    STATEMENT_TRAIT,
    STATEMENT_DESCRIBE, /* a piece of text, then the value if there is one */
};

/* `value` and `condition` are expressions, or 0. */
struct statement {
    enum statement_kind kind;
    int line, value, condition;
    int subject; /* the symbol of a let, or an enum trait */
    char *text;  /* why a check failed, or words to describe with */
    /* Its value depends on a member of sizes. Such a let is itself one, in the next symbol. */
    bool uses_sizes;
};

/* The pointers that args() takes besides the operands and the workspace. */
#define POINTER_COUNTERS "counters"
#define POINTER_NULL "null"

/* One item of args(). */
struct argument_rule {
    enum argument_kind kind;
    char *text;          /* as it was written */
    struct word pointer; /* an operand, "workspace", "counters" or "null" */
    int value;           /* an expression, or 0: the number, or the bytes added to a pointer */
    int map;
    /* A real number is the product of `factor`, the scalar, and `value` over `divisor`. */
    double factor;
    enum { SCALAR_NONE, SCALAR_ALPHA, SCALAR_BETA, SCALAR_BITS } scalar;
    int bits; /* the symbol that holds those of a float */
    int divisor;
};

struct launch_rule {
    char *name; /* as C++ spells it, with any template arguments */
    bool lists_arguments;
    struct VEC_OF(struct argument_rule) arguments;
    int line;
    int grid[3], block[3], cluster[3], shared, overlap, condition; /* expressions, or 0 */
    bool is_else;
    unsigned required_block[3]; /* of a ready kernel, as .reqntid gives it; else zeros */
};

#define MAP_OF_WORKSPACE "workspace"

struct map_rule {
    struct word name, member;
    struct word operand; /* one of an operation's kernel_operands, or MAP_OF_WORKSPACE */
    int line, rank;
    int element, tf32, swizzle, promote, offset,
        condition; /* expressions, or 0; and so are these: */
    int sizes[RUNTIME_MAP_RANK + 1], steps[RUNTIME_MAP_RANK + 1], box[RUNTIME_MAP_RANK + 1];
};

/* A number in the code that stands for a tunable or a let, and is replaced by its value. */
struct code_setting {
    size_t at, length;
    int symbol;
};

struct kernel_file {
    char *path, *code_path; /* for messages: of the directives and of the code, mostly the same */
    char *name, *source;
    char *folder; /* of a user's file, else NULL */
    struct source_head head;
    struct ready_binary binary; /* all zeros if the code is CUDA C++ */
    bool needs_no_prelude;
    struct VEC_OF(struct code_setting) settings;
    struct strbuf option_definitions; /* the options -D and -U, as source */
    struct VEC_OF(const struct operation *) operations;
    const struct operation *meant; /* if not NULL, the definition that its name stands for here */
    bool declares;                 /* it is the operation file of that one */
    enum kernel_role role;
    int baseline_condition;              /* an expression, or 0 */
    int arch, arch_line;                 /* 90 for sm_90a; 0 if it names none */
    struct strings size_groups, varying; /* what it could name after "varies", and what it does */
    struct strings taken;                /* the optional operands that it names after "takes" */
    struct expressions expressions;
    size_t constant_count; /* the symbols begin with what the operations give */
    struct tunable tunables[MAX_TUNABLES];
    int tunable_count;
    struct VEC_OF(struct statement) statements;
    struct VEC_OF(struct launch_rule) launches;
    struct map_rule maps[RUNTIME_MAX_MAPS];
    int map_count;
    struct strings const_names;
    struct strbuf const_definitions; /* CUDA source */
};

#endif
