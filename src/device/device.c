#include "device/device.h"

void workload_sources(const struct workload *workload, const struct reference *reference,
                      struct source sources[MAX_TENSORS]) {
    for (int i = 0; i < MAX_TENSORS; i++)
        sources[i] = reference && reference->values[i] && !workload->data[i]
                         ? (struct source){reference->values[i], DTYPE_F64}
                         : (struct source){workload->data[i], workload->tensors[i].dtype};
}

bool device_holds(struct device *device, const void *memory, int64_t bytes, int byte) {
    if (bytes <= 0)
        return true;
    SCOPED_PTR unsigned char *copy = xcalloc((size_t)bytes, 1);
    device->ops->copy(device, copy, memory, bytes);
    return copy[0] == byte && memcmp(copy, copy + 1, (size_t)bytes - 1) == 0;
}
