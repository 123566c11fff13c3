#include "device/provider.h"

/* Providers of different operations may share a name, such as general. Users' files may not, since
 * the workstation and --kernel tell them apart by it. */
static bool clash(const struct provider *old, const struct provider *added) {
    return strcmp(old->name, added->name) == 0 &&
           (old->operation == added->operation ||
            (old->user_file && added->user_file && old->user_file != added->user_file));
}

bool providers_add(struct providers *providers, struct provider provider, struct error *error) {
    for (size_t i = 0; i < providers->count; i++) {
        if (!clash(&providers->items[i], &provider))
            continue;
        if (!providers->items[i].is_replaceable || !provider.user_file)
            return error_set(error, "there is already a provider called %s; rename the file",
                             provider.name);
        provider.replaces = true;
        VEC_REMOVE(providers, i);
        i--;
    }
    VEC_PUSH(providers, provider);
    return true;
}
