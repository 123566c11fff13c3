#include "engine/tensor_files.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/npy.h"

static void *host_storage(const struct tensor *tensor, struct error *error) {
    void *storage = malloc((size_t)tensor_bytes(tensor));
    if (!storage)
        error_set(error, "no host memory for the %s of %s",
                  text_bytes((double)tensor_bytes(tensor)).text, tensor->name);
    return storage;
}

static char *path_of(const char *folder, const struct tensor *tensor) {
    return xasprintf("%s/%s.npy", folder, tensor->name);
}

static bool is_input(const struct tensor *tensor) {
    return tensor->role == TENSOR_INPUT || tensor->role == TENSOR_PRIOR;
}

/* Whether the folder has an input that steers the computation, such as a routing, and no other. */
static bool only_steers(const struct tensor *tensors, const char *folder) {
    bool steers = false;
    for (const struct tensor *tensor = tensors; tensor < tensors + MAX_TENSORS; tensor++) {
        SCOPED_PTR char *path = is_input(tensor) ? path_of(folder, tensor) : NULL;
        if (!path || access(path, F_OK) != 0)
            continue;
        if (!tensor->write)
            return false;
        steers = true;
    }
    return steers;
}

bool tensor_files_load(struct checked_operands *operands, const char *folder,
                       const struct reporter *reporter, struct error *error) {
    bool ok = true, keeps_seeded = only_steers(operands->workload.tensors, folder);
    for (int i = 0; ok && i < MAX_TENSORS; i++) {
        const struct tensor *tensor = &operands->workload.tensors[i];
        if (!is_input(tensor) || (keeps_seeded && !tensor->write))
            continue;
        void *storage = host_storage(tensor, error);
        if (!storage)
            return false;
        operands->on_host[i].data = storage;
        memset(storage, tensor->zero_padded ? 0 : POISON_NAN, (size_t)tensor_bytes(tensor));
        SCOPED_PTR char *path = path_of(folder, tensor);
        SCOPED(strbuf) changes = {0};
        struct message warning = {MESSAGE_WARNING};
        ok = npy_load(path, tensor, storage, &changes, error) &&
             (!tensor->check || tensor->check(operands->workload.problem, storage, error) ||
              error_prefix(error, "%s", path));
        error_set(&warning.error, "warning: %s: %s", path, strbuf_text(&changes));
        if (changes.length)
            reporter_send(reporter, &warning);
    }
    return ok;
}

static bool dump_one(struct device *device, const struct tensor *tensor, const void *data,
                     const char *folder, const char *suffix, struct error *error) {
    SCOPED_PTR void *storage = host_storage(tensor, error);
    if (!storage)
        return false;
    device->ops->copy(device, storage, data, tensor_bytes(tensor));
    SCOPED_PTR char *path = xasprintf("%s/%s%s.npy", folder, tensor->name, suffix);
    return device->ops->finish(device, error) && npy_save(path, tensor, storage, error);
}

bool tensor_files_dump(const struct checked_operands *operands, const char *folder,
                       bool with_reference, struct error *error) {
    const struct workload *workload = &operands->workload;
    bool ok = file_make_folders(folder, error);
    for (int i = 0; ok && i < MAX_TENSORS; i++) {
        struct tensor tensor = workload->tensors[i];
        if (tensor.role != TENSOR_ABSENT)
            ok = dump_one(workload->device, &tensor, workload->data[i], folder, "", error);
        tensor.dtype = DTYPE_F64;
        if (ok && with_reference && tensor.role == TENSOR_OUTPUT && operands->reference.values[i])
            ok = dump_one(workload->device, &tensor, operands->reference.values[i], folder,
                          "_reference", error);
    }
    return ok;
}
