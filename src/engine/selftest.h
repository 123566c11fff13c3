/* Makes the jobs of `kernrank selftest` from the operations' cases, and judges their results. */
#ifndef KERNRANK_ENGINE_SELFTEST_H
#define KERNRANK_ENGINE_SELFTEST_H

#include "engine/job.h"

struct selftest_groups VEC_OF(const struct selftest_group *);

/* The cases come in groups, each one job. This lists one of each name, in the operations' order,
 * except that those needing more memory come later. Free the list. */
struct selftest_groups selftest_groups(void);
/* The group's job on the device, providers and timer that `base` names. `quick` tries fewer
 * candidates and leaves out the cases that need many gigabytes. */
struct job selftest_job(const struct selftest_group *group, const struct settings *base,
                        const struct device_info *device, bool quick);

enum selftest_verdict { SELFTEST_PASSED, SELFTEST_SKIPPED, SELFTEST_FAILED };
/* Judges one case. Unless it passed, `why` says what happened. */
enum selftest_verdict selftest_judge(const struct ranking *ranking, struct error *why);

#endif
