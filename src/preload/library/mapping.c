#include "preload/library/mapping.h"

#include <sys/mman.h>
#include <sys/stat.h>

bool mapping_open(int fd, struct mapping *mapping) {
    struct stat status;
    *mapping = (struct mapping){0};
    if (fstat(fd, &status) != 0 || status.st_size < (off_t)sizeof(struct exchange))
        return false;
    size_t bytes = (size_t)status.st_size;
    struct exchange *exchange = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (exchange == MAP_FAILED)
        return false;
    *mapping = (struct mapping){exchange, bytes};
    if (exchange->layout == EXCHANGE_LAYOUT) {
        mapping->prepared = calloc((size_t)exchange->winner_count + 1, sizeof *mapping->prepared);
        mapping->binaries = calloc((size_t)exchange->binary_count + 1, sizeof *mapping->binaries);
    }
    if (!mapping->prepared || !mapping->binaries)
        mapping_close(mapping);
    return mapping->exchange != NULL;
}

void mapping_close(struct mapping *mapping) {
    for (int64_t i = 0; mapping->prepared && i < mapping->exchange->winner_count; i++)
        free(mapping->prepared[i]);
    free((void *)mapping->prepared);
    free((void *)mapping->binaries);
    if (mapping->exchange)
        munmap(mapping->exchange, mapping->bytes);
    *mapping = (struct mapping){0};
}
