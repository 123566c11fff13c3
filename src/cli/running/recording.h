/* Runs a user's command, and gathers the problems that it calls. */
#ifndef KERNRANK_CLI_RUNNING_RECORDING_H
#define KERNRANK_CLI_RUNNING_RECORDING_H

#include "cli/arguments/options.h"
#include "cli/running/child.h"
#include "top/tracing.h"

/* All zeros is an empty one. */
struct recording {
    struct problems problems; /* with their counts and times, in the order of their first calls */
    int64_t calls;            /* also those that no problem describes */
    struct strings remarks;   /* on what the problems leave out or assume */
    const struct strings *kernel_paths; /* borrowed from the options */
    struct child_end end;
    struct tracing tracing;
};

typedef void recording_watcher(const struct recording *so_far, void *context);

/* Fails only if nothing could be set up; `end` says whether the command started, and how it ended.
 * `watch`, which may be NULL, is called about once a second while new calls come. Signals stay
 * blocked, as after child_run. Free the recording whether or not this succeeds. */
bool recording_make(const struct options *options, recording_watcher *watch, void *context,
                    struct recording *recording, struct error *error);
/* Prints the remarks, or what to check if there was no call. */
void recording_explain(const struct recording *recording);
/* A profile, with the command, its cuBLAS and the remarks as comments; to be freed. */
char *recording_profile(const struct recording *recording) NEVER_NULL;
void recording_free(struct recording *recording);

#endif
