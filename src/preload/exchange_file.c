#include "preload/exchange_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/installed.h"

#define PRELOAD_SEPARATORS " :$" /* the dynamic linker splits at two, and expands the third */

static bool make_folder(struct exchange_file *file, struct error *error) {
    const char *base = getenv("TMPDIR");
    base = base && *base == '/' && !strpbrk(base, PRELOAD_SEPARATORS) ? base : "/tmp";
    SCOPED_PTR char *folder = xasprintf("%s/kernrank-XXXXXX", base);
    if (!mkdtemp(folder))
        return error_set(error, "cannot make a folder in %s: %s", base, strerror(errno));
    file->folder = xstrdup(folder);
    file->path = xasprintf("%s/exchange", folder);
    return true;
}

static char *link_path(const struct exchange_file *file) {
    return xasprintf("%s/" PRELOAD_LIBRARY, file->folder);
}

static bool find_library(struct exchange_file *file, struct error *error) {
    file->library = installed_library(PRELOAD_LIBRARY);
    if (!file->library)
        return error_set(error, PRELOAD_LIBRARY " is missing; it is built only with CUDA");
    if (!strpbrk(file->library, PRELOAD_SEPARATORS))
        return true;
    SCOPED_PTR char *target = file->library;
    file->library = link_path(file);
    return symlink(target, file->library) == 0 || error_from_errno(error, file->library);
}

static void *map(int fd, size_t bytes, const char *name, struct error *error) {
    void *mapped = ftruncate(fd, (off_t)bytes) != 0
                       ? MAP_FAILED
                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped != MAP_FAILED)
        return mapped;
    error_from_errno(error, name);
    return NULL;
}

/* The space is claimed now, because a full disk would later be a fault in the application. */
void *exchange_file_map_new(const char *path, size_t bytes, struct error *error) {
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)bytes);
    void *mapped = cause ? NULL : map(fd, bytes, path, error);
    if (cause)
        error_set(error, "%s: %s", path, strerror(cause));
    if (fd >= 0)
        close(fd);
    return mapped;
}

/* All that this process knows, which come from its results and its kernel files. */
static struct strbuf list_declarations(void) {
    struct strbuf list = {0};
    const struct operation *operation;
    for (size_t i = 0; (operation = operation_definition_at(i)); i++) {
        strbuf_add_char(&list,
                        operation_is_implied(operation) ? IMPLIED_DECLARATION : OTHER_DECLARATION);
        strbuf_add_bytes(&list, operation->declaration, strlen(operation->declaration) + 1);
    }
    strbuf_add_char(&list, '\0');
    return list;
}

static bool fill(struct exchange_file *file, const struct strbuf *tail,
                 const struct strbuf *declarations) {
    if (!file->exchange)
        return false;
    memcpy(file->exchange->winners, strbuf_text(tail), tail->length);
    file->exchange->declarations_at = (int64_t)(file->bytes - declarations->length);
    memcpy(exchange_at(file->exchange, file->exchange->declarations_at), declarations->data,
           declarations->length);
    file->exchange->layout = EXCHANGE_LAYOUT;
    return true;
}

bool exchange_file_fill(struct exchange_file *file, int fd, const struct strbuf *tail,
                        struct error *error) {
    SCOPED(strbuf) declarations = list_declarations();
    file->bytes = sizeof(struct exchange) + tail->length + declarations.length;
    file->exchange = map(fd, file->bytes, "the file of winners", error);
    return fill(file, tail, &declarations);
}

bool exchange_file_open(struct exchange_file *file, const struct strbuf *tail,
                        struct error *error) {
    SCOPED(strbuf) declarations = list_declarations();
    *file = (struct exchange_file){.bytes = sizeof(struct exchange) + tail->length +
                                            declarations.length};
    if (!make_folder(file, error) || !find_library(file, error))
        return false;
    file->exchange = exchange_file_map_new(file->path, file->bytes, error);
    return fill(file, tail, &declarations);
}

static char *with_item(const char *variable, const char *item) {
    const char *before = getenv(variable);
    return xasprintf("%s=%s%s%s", variable, before ? before : "", before && *before ? ":" : "",
                     item);
}

static bool names_cublas(const char *item, size_t length) {
    SCOPED_PTR char *path = xasprintf("/%.*s", (int)length, item);
    const char *name = strrchr(path, '/');
    return !fnmatch("/libcublas[.-]*", name, 0) || !fnmatch("/libcublasLt[.-]*", name, 0);
}

/* A cuBLAS before the library would take all its calls. The user's other libraries stay in front:
 * one that stands in for a GEMM may mean to compute it in another way. */
static char *preloading(const char *library) {
    const char *list = getenv("LD_PRELOAD"), *at = list = list ? list : "";
    for (size_t length; *at && !names_cublas(at, length = strcspn(at, " :"));)
        at += length + strspn(at + length, " :");
    return xasprintf("LD_PRELOAD=%.*s%s%s%s%s", (int)(at - list), list, *list && !*at ? ":" : "",
                     library, *at ? ":" : "", at);
}

/* A program that links AddressSanitizer refuses to start behind any other library, lest that one
 * replace malloc. */
struct strings exchange_file_settings(const struct exchange_file *file) {
    struct strings settings = {0};
    VEC_PUSH(&settings, preloading(file->library));
    VEC_PUSH(&settings, with_item("ASAN_OPTIONS", "verify_asan_link_order=0"));
    VEC_PUSH(&settings, xasprintf(EXCHANGE_VARIABLE "=%s", file->path));
    return settings;
}

void exchange_file_close(struct exchange_file *file) {
    if (file->exchange)
        munmap(file->exchange, file->bytes);
    if (file->folder) {
        SCOPED_PTR char *link = link_path(file);
        unlink(link);
        unlink(file->path);
        rmdir(file->folder);
    }
    free(file->folder);
    free(file->path);
    free(file->library);
    *file = (struct exchange_file){0};
}
