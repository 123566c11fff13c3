/* Makes a kernel file of what was read from a user's disk. */
#include <jansson.h>

#include "base/random.h"
#include "kernel/code_scan.h"
#include "kernel/declared/operation_file.h"
#include "kernel/directives.h"
#include "kernel/user_file.h"

/* Triton gives a kernel one more parameter for each of these that its release knows. */
static const char *const scratch_keys[] = {"global_scratch_size", "profile_scratch_size"};

static bool take_metadata(const json_t *metadata, struct ready_binary *binary,
                          struct error *error) {
    const json_t *shared = json_object_get(metadata, "shared");
    const char *name = json_string_value(json_object_get(metadata, "name"));
    if (!json_is_integer(shared) || !name)
        return true; /* it is not Triton's */
    const struct ready_kernel *kernel = ready_binary_find(binary, name, error);
    if (!kernel)
        return error_set(error, "it describes %s, which is not in the binary", name);
    if (json_integer_value(json_object_get(metadata, "num_ctas")) > 1 ||
        json_is_true(json_object_get(metadata, "launch_cooperative_grid")))
        return error_set(error, "kernrank does not launch Triton's kernels with num_ctas above 1 "
                                "or a cooperative grid");
    /* Older releases write .maxntid, though the kernel needs just that many. */
    unsigned warps = (unsigned)json_integer_value(json_object_get(metadata, "num_warps"));
    if (!kernel->block[0] && warps)
        memcpy(binary->kernels.items[kernel - binary->kernels.items].block,
               (unsigned[]){32 * warps, 1, 1}, sizeof kernel->block);
    bool uses_scratch = false;
    for (size_t i = 0; i < COUNT_OF(scratch_keys); i++) {
        const json_t *bytes = json_object_get(metadata, scratch_keys[i]);
        binary->unused_scratch_pointers += bytes != NULL;
        uses_scratch |= json_integer_value(bytes) != 0;
    }
    binary->unused_scratch_pointers *= !uses_scratch;
    binary->has_metadata = true;
    binary->shared_bytes = json_integer_value(shared);
    return true;
}

static bool read_metadata(struct kernel_file *file, const char *text, struct error *error) {
    SCOPED_PTR char *path = user_file_beside(file->code_path, METADATA_EXTENSION);
    json_error_t fault;
    json_t *metadata = json_loads(text, 0, &fault);
    if (!metadata)
        return error_set(error, "%s:%d: %s", path, fault.line, fault.text);
    bool ok = take_metadata(metadata, &file->binary, error) || error_prefix(error, "%s", path);
    json_decref(metadata);
    return ok;
}

static bool read_binary(struct kernel_file *file, const struct user_file *user,
                        struct error *error) {
    if (!ready_binary_parse(&user->code, &file->binary, error))
        return error_prefix(error, "%s", file->code_path);
    if (strpbrk(user->path, "\r\n"))
        return error_set(error, "%s: its path holds a line break", file->code_path);
    if (!user->directives && !user->has_own_directives) {
        SCOPED_PTR char *path = user_file_beside(file->code_path, DIRECTIVES_EXTENSION);
        return error_set(error, "%s: its //kr lines go in %s; see kernrank-kernel(7)",
                         file->code_path, path);
    }
    file->head.is_standalone = true;
    file->head.binary_path = xstrdup(user->path);
    file->head.binary_hash = hash_bytes(0, user->code.data, user->code.length);
    return !user->metadata || read_metadata(file, user->metadata, error);
}

static bool load(struct kernel_file *file, const struct user_file *user, struct error *error) {
    const char *code = strbuf_text(&user->code);
    SCOPED_PTR char *beside = user_file_beside(file->code_path, DIRECTIVES_EXTENSION);
    if (!strcmp(beside, file->code_path))
        return error_set(
            error, "%s: name the .cu, .cubin or .ptx file that these directives are for", beside);
    if (user->directives) {
        free(file->path);
        file->path = xstrdup(beside);
    }
    file->folder = xstrdup(user->folder);
    file->source = xstrdup(user->is_binary ? "" : code);
    return (!user->is_binary || read_binary(file, user, error)) &&
           directives_read(file, user->directives ? user->directives : code, error) &&
           code_scan(file, &user->headers.paths, error);
}

struct kernel_file *kernel_file_load(const struct operation *meant, const char *path,
                                     const struct user_file *user, struct error *error) {
    const struct operation *declared;
    if (!operation_file_read(path, user, &declared, error))
        return NULL;
    struct kernel_file *file = kernel_file_new(path);
    file->declares = declared != NULL;
    file->meant = declared ? declared : meant;
    if (load(file, user, error))
        return file;
    kernel_file_free(file);
    return NULL;
}
