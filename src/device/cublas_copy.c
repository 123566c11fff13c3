#include "device/cublas_copy.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define BLAS_NAME "libcublas.so"
#define LT_NAME "libcublasLt.so"
enum { HIGHEST_MAJOR = 99 };

static void name_both(const char *folder, size_t length, const char *ending,
                      struct cublas_copy *copy) {
    TEXT_FORMAT(copy->blas, "%.*s/" BLAS_NAME "%s", (int)length, folder, ending);
    TEXT_FORMAT(copy->lt, "%.*s/" LT_NAME "%s", (int)length, folder, ending);
}

static bool has_major(const char *folder, int major, struct cublas_copy *copy) {
    struct label ending;
    TEXT_FORMAT(ending.text, ".%d", major);
    name_both(folder, strlen(folder), ending.text, copy);
    return access(copy->blas, F_OK) == 0 || access(copy->lt, F_OK) == 0;
}

static bool name_in_folder(const char *folder, int preferred_major, struct cublas_copy *copy,
                           struct error *error) {
    bool found = has_major(folder, preferred_major, copy);
    for (int major = HIGHEST_MAJOR; !found && major > 0; major--)
        found = has_major(folder, major, copy);
    return found || error_set(error, "%s holds no " BLAS_NAME ".N and " LT_NAME ".N", folder);
}

static bool name_beside(const char *path, struct cublas_copy *copy, struct error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (!text_starts_with(name, BLAS_NAME) && !text_starts_with(name, LT_NAME))
        return error_set(error, "%s is not a folder, " BLAS_NAME ".N or " LT_NAME ".N", path);
    name_both(slash ? path : ".", slash ? (size_t)(slash - path) : 1,
              strchr(name, '.') + strlen(".so"), copy);
    return true;
}

static bool is_readable(const char *path, struct error *error) {
    return access(path, R_OK) == 0 ||
           error_set(error, "%s: %s (both libraries must be in one folder)", path, strerror(errno));
}

bool cublas_copy_find(const char *place, int preferred_major, struct cublas_copy *copy,
                      struct error *error) {
    struct stat status;
    if (stat(place, &status) != 0)
        return error_from_errno(error, place);
    return (S_ISDIR(status.st_mode) ? name_in_folder(place, preferred_major, copy, error)
                                    : name_beside(place, copy, error)) &&
           is_readable(copy->blas, error) && is_readable(copy->lt, error);
}
