#include "problem/facts.h"

struct launches launches_copy(const struct launches *launches) {
    struct launches copy = {0};
    for (size_t i = 0; i < launches->count; i++) {
        struct launch launch = launches->items[i];
        launch.name = xstrdup(launch.name);
        VEC_PUSH(&copy, launch);
    }
    return copy;
}

void launches_free(struct launches *launches) {
    for (size_t i = 0; i < launches->count; i++)
        free(launches->items[i].name);
    VEC_FREE(launches);
}
