/* Reads a GPU's sensors on a thread of its own, and only when asked. */
#ifndef KERNRANK_UI_GAUGES_H
#define KERNRANK_UI_GAUGES_H

#include <stdbool.h>

#include "backend/sensors.h"

/* NULL if no thread can be started. The other functions accept NULL. */
struct gauges *gauges_open(const char *uuid);
/* Asks for one reading, unless one is under way. */
void gauges_request(struct gauges *gauges);
/* Readable once it has been taken. */
int gauges_fd(const struct gauges *gauges);
bool gauges_collect(struct gauges *gauges, struct readings *readings);
/* Does not wait for a reading that is under way. */
void gauges_close(struct gauges *gauges);

#endif
