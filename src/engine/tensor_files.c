#include "engine/tensor_files.h"

#include "base/file.h"
#include "formats/npy.h"

static void *host_storage(const struct tensor *tensor, struct error *error) {
    void *storage = malloc((size_t)tensor_bytes(tensor));
    if (!storage)
        error_set(error, "no host memory for the %s of %s",
                  text_bytes((double)tensor_bytes(tensor)).text, tensor->name);
    return storage;
}

bool tensor_files_load(struct checked_operands *operands, const char *folder,
                       const struct reporter *reporter, struct error *error) {
    bool ok = true;
    for (int i = 0; ok && i < MAX_TENSORS; i++) {
        const struct tensor *tensor = &operands->workload.tensors[i];
        if (tensor->role != TENSOR_INPUT && tensor->role != TENSOR_PRIOR)
            continue;
        void *storage = host_storage(tensor, error);
        if (!storage)
            return false;
        operands->on_host[i].data = storage;
        memset(storage, tensor->zero_padded ? 0 : POISON_NAN, (size_t)tensor_bytes(tensor));
        SCOPED_PTR char *path = xasprintf("%s/%s.npy", folder, tensor->name);
        SCOPED(strbuf) changes = {0};
        struct message warning = {MESSAGE_WARNING};
        ok = npy_load(path, tensor, storage, &changes, error);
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
