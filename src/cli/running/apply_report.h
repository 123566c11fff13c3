/* What `apply --report` says of the calls that were counted. */
#ifndef KERNRANK_CLI_RUNNING_APPLY_REPORT_H
#define KERNRANK_CLI_RUNNING_APPLY_REPORT_H

#include "export/bundle.h"

/* The exchange is the bundle's, whose board must still be there. */
void apply_report(const struct bundle *bundle, const struct exchange *exchange);

#endif
