#include "ui/workstation.h"

bool workstation_run(const struct workstation_start *start, struct error *error) {
    (void)start;
    return error_set(error, "the workstation is not built yet");
}
