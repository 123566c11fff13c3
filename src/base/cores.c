#include "base/cores.h"

#include <sched.h>
#include <unistd.h>

int cores_available(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)count : 1;
}
