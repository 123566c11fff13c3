/* A provider is one source of candidates: a library, a kernel file, the CPU's loops. It proposes
 * configurations as text, and makes a recipe of each, which the device loads and runs. */
#ifndef KERNRANK_DEVICE_PROVIDER_H
#define KERNRANK_DEVICE_PROVIDER_H

#include "base/strmap.h"
#include "device/device.h"
#include "kernel/recipe.h"
#include "kernel/user_file.h"

/* A prepared candidate. The provider fills it in from zeros, and the engine takes it over. */
struct candidate {
    struct recipe recipe; /* may have no steps if the provider has an `enqueue` */
    unsigned method;      /* this and the next three as a row holds them */
    int64_t workspace_bytes;
    char *lt_algo;
    bool epilogue_apart;
    void *state; /* for the provider's `enqueue`; its `release` frees it */
    bool folds;  /* it is the same candidate as any other such one with the same launches */
    bool tunes;  /* its first call runs other kernels than the later ones */
    const char *only_as_twin; /* if set, why it cannot be ranked unless it folds into another */
};

/* One request for configurations, and the answer. */
struct proposals {
    int round;     /* 0 asks for the baselines alone, 1 for the best guesses, later ones for more */
    size_t wanted; /* a wish, for rounds from 1 */
    const struct strings *leaders; /* this provider's fastest so far, best first */
    struct strmap *seen;
    struct strings configs;
    struct capacity capacity; /* that a provider may set, for proposals_add to append */
};

/* Adds a configuration unless it was proposed before, and says whether it did. */
static inline bool proposals_add(struct proposals *proposals, const char *config) {
    SCOPED(strbuf) whole = {0};
    strbuf_add(&whole, config);
    capacity_format(&proposals->capacity, &whole);
    if (!strmap_put(proposals->seen, strbuf_text(&whole), 0))
        return false;
    strings_add(&proposals->configs, strbuf_text(&whole));
    return true;
}

static inline bool proposals_full(const struct proposals *proposals) {
    return proposals->configs.count >= proposals->wanted;
}

/* Whether the workload's task names a candidate of the provider. Such a one may be made for a
 * capacity, and so run where the provider has nothing to propose. */
static inline bool workload_names(const struct workload *workload, const char *provider) {
    for (size_t i = 0; workload->named && i < workload->named->count; i++)
        if (candidate_is_from(workload->named->items[i], provider))
            return true;
    return false;
}

struct provider;

struct provider_ops {
    /* The state for one problem; NULL, with the reason, if the provider has nothing for it. */
    void *(*open)(const struct provider *provider, const struct workload *workload,
                  struct error *error);
    void (*close)(void *state);
    /* Proposing nothing in a round from 1 means that there is nothing left. */
    void (*propose)(void *state, struct proposals *proposals);
    enum readiness (*prepare)(void *state, const char *config, struct candidate *candidate,
                              struct error *error);
    /* Only for what no recipe can hold: one call on the workload's operands, which comes before the
     * recipe's steps. It may return before the device has done it. */
    enum readiness (*enqueue)(void *state, const struct candidate *candidate, struct error *error);
    void (*release)(void *candidate_state); /* optional */
    /* Optional: starts compiling in the background. */
    void (*request)(void *state, const char *config);
    /* Optional: how many configurations there are, and whether that is a count or an estimate. */
    double (*space)(void *state, bool *exact);
};

enum provider_kind {
    PROVIDER_LIBRARY, /* someone else's code */
    PROVIDER_OWN,     /* kernrank's: a wrong answer is our bug */
    PROVIDER_USER,    /* a user's kernel file */
    PROVIDER_FLOOR,   /* moves the bytes and computes nothing: timed, but never a row */
};

struct provider {
    const char *name;
    enum provider_kind kind;
    const struct operation *operation; /* NULL if `open` decides */
    const struct provider_ops *ops;
    const void *data; /* its own */
    bool is_kernel_file;
    const struct user_file *user_file; /* of PROVIDER_USER */
    bool is_reference;   /* its file declares the operation, and its baseline is the reference */
    bool is_replaceable; /* by a user's file of its name */
    bool replaces;       /* it is such a file */
};

struct providers VEC_OF(struct provider);

/* Fails if its name is taken. Replacing keeps a user's file working once a later release has a
 * kernel of that name. */
bool providers_add(struct providers *providers, struct provider provider, struct error *error);

/* A GPU's providers besides its kernel files; ends in NULL. A build with CUDA makes it from the
 * operations' LIBRARY_PROVIDERS. */
extern const struct provider *const library_providers[];

#endif
