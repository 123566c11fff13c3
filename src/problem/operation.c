#include "problem/operation.h"

#include <strings.h>

const struct operation *operation_find(const char *name, struct error *error) {
    for (size_t i = 0; operations[i]; i++)
        if (strcasecmp(operations[i]->name, name) == 0)
            return operations[i];
    struct suggestion nearest = {name, .hint = "; the operations are", .lists = true};
    for (size_t i = 0; operations[i]; i++)
        suggestion_offer(&nearest, operations[i]->name);
    error_set(error, "unknown operation \"%.60s\"%s", name, nearest.hint);
    return NULL;
}
