#include "kernel/compiler/compiler.h"

#include <nvrtc.h>
#include <string.h>

#include "base/clock.h"
#include "base/installed.h"
#include "base/random.h"
#include "base/text.h"
#include "config.h"
#include "kernel/compiler/binary_cache.h"
#include "kernel/compiler/compile_log.h"
#include "kernel/compiler/nvcc.h"
#include "kernel/embedded.h"
#include "kernel/source_head.h"
#include "kernel/user_headers.h"

/* The newest architecture that NVRTC knows, up to `arch`; or `arch` if it knows none so old. */
static int nearest_known(int arch) {
    int count = 0, nearest = 0;
    nvrtcGetNumSupportedArchs(&count);
    SCOPED_PTR int *known = xcalloc((size_t)count + 1, sizeof *known);
    nvrtcGetSupportedArchs(known);
    for (int i = 0; i < count; i++)
        nearest = known[i] <= arch && known[i] > nearest ? known[i] : nearest;
    return nearest ? nearest : arch;
}

void compiler_open(struct compiler *compiler, int arch) {
    int major = 0, minor = 0;
    nvrtcVersion(&major, &minor);
    *compiler = (struct compiler){nearest_known(arch), 100 * major + minor,
                                  .cache_folder = binary_cache_open()};
    compiler->makes_ptx = compiler->arch != arch;
    compiler->identity = (uint64_t)compiler->version;
    for (int i = 0; i < embedded_count; i++) {
        compiler->identity = hash_text(compiler->identity, embedded_paths[i]);
        compiler->identity = hash_text(compiler->identity, embedded_texts[i]);
    }
}

/* Everything that a compiler is given for one compilation, apart from the embedded headers. Both
 * the compilation and its cache key are made from this, so that they cannot disagree. */
struct compiler_input {
    const char *source, *folder;
    struct source_head head;
    struct strings options; /* that NVRTC and nvcc both take */
};

static struct compiler_input compiler_input_new(const struct compiler *compiler, const char *source,
                                                const char *folder) {
    struct compiler_input input = {source, folder, source_head_read(source)};
    bool has_standard = false;
    VEC_PUSH(&input.options,
             xasprintf("-arch=%s_%d%s", compiler->makes_ptx ? "compute" : "sm", compiler->arch,
                       kernel_source_is_arch_specific(source) ? "a" : ""));
    for (size_t i = 0; i < input.head.options.count; i++) {
        strings_add(&input.options, input.head.options.items[i]);
        has_standard |= strstr(input.head.options.items[i], "-std=") != NULL;
    }
    if (!has_standard)
        strings_add(&input.options, "-std=c++17");
    return input;
}

static void compiler_input_free(struct compiler_input *input) {
    source_head_free(&input->head);
    strings_free(&input->options);
}

static uint64_t hash_input(uint64_t seed, const struct compiler_input *input) {
    uint64_t hash = hash_text(seed, input->folder ? input->folder : "");
    /* A file is named by one path in a race and by another in an export. */
    for (const char *line = input->source; *line; line = text_next_line(line))
        hash =
            hash_bytes(hash, line, strcspn(line, text_starts_with(line, "#line ") ? "\"\n" : "\n"));
    for (size_t i = 0; i < input->options.count; i++)
        hash = hash_text(hash, input->options.items[i]);
    return hash;
}

/* Fails if the user's headers, which are part of the key, cannot all be found. */
static bool find_key(const struct compiler *compiler, const struct compiler_input *input,
                     struct cache_key *key) {
    SCOPED(user_headers) headers = {.digest = compiler->identity};
    struct error ignored;
    bool found = !input->folder || user_headers_add(&headers, input->source, input->folder,
                                                    &input->head.folders, &ignored);
    *key =
        (struct cache_key){{hash_input(headers.digest, input), hash_input(~headers.digest, input)}};
    return found && !headers.may_have_more;
}

static struct strings nvrtc_options(const struct compiler *compiler,
                                    const struct compiler_input *input, const char *headers) {
    struct strings options = strings_copy(&input->options);
    if (input->folder)
        VEC_PUSH(&options, xasprintf("-I%s", input->folder));
    for (size_t i = 0; i < input->head.folders.count; i++)
        VEC_PUSH(&options, xasprintf("-I%s", input->head.folders.items[i]));
    VEC_PUSH(&options, xasprintf("-I%s", headers));
    VEC_PUSH(&options, xasprintf("-I%s/cccl", headers));
    if (compiler->version >= 1209) /* NVRTC's own cache came with 12.9 */
        strings_add(&options, "--no-cache");
    return options;
}

static nvrtcResult fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                         nvrtcResult (*get)(nvrtcProgram, char *), struct strbuf *out) {
    size_t size = 0;
    nvrtcResult result = get_size(program, &size);
    *out = (struct strbuf){xcalloc(size + 1, 1), size, size + 1};
    return result == NVRTC_SUCCESS ? get(program, out->data) : result;
}

/* Gives the PTX, and the cubin unless that is NULL. */
static bool run_nvrtc(const struct compiler *compiler, const struct compiler_input *input,
                      struct strbuf *ptx, struct strbuf *cubin, struct error *error) {
    SCOPED_PTR char *headers = installed_toolkit(CUDA_INCLUDE_DIR);
    SCOPED(strings) options = nvrtc_options(compiler, input, headers);
    SCOPED(strbuf) log = {0};
    /* NVRTC looks for headers beside the program's name first, which must not mean "here". */
    SCOPED_PTR char *name = xasprintf("%s/kernel.cu", input->folder ? input->folder : headers);
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtcCreateProgram(&program, input->source, name, embedded_count,
                                            embedded_texts, embedded_paths);
    if (result == NVRTC_SUCCESS)
        result =
            nvrtcCompileProgram(program, (int)options.count, (const char *const *)options.items);
    if (result == NVRTC_SUCCESS)
        result = fetch(program, nvrtcGetPTXSize, nvrtcGetPTX, ptx);
    if (result == NVRTC_SUCCESS && cubin)
        result = fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, cubin);
    if (result != NVRTC_SUCCESS) {
        fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, &log);
        compile_log_explain(strbuf_text(&log), nvrtcGetErrorString(result), error);
    }
    nvrtcDestroyProgram(&program);
    return result == NVRTC_SUCCESS;
}

/* Whether NVRTC has stumbled over what it lacks: the host's headers, or leave to hold host code. */
static bool is_about_host(const struct error *error) {
    return strstr(error->text, "cannot open source file") || strstr(error->text, "JIT mode");
}

/* NVRTC is several times as quick. Code that was written for nvcc may rely on anything that nvcc
 * declares unasked, so only nvcc can say what is wrong with it. */
static bool compile(const struct compiler *compiler, const struct compiler_input *input,
                    struct strbuf *binary, struct error *error) {
    SCOPED(strbuf) ptx = {0};
    struct strbuf *cubin = compiler->makes_ptx ? NULL : binary;
    if (!run_nvrtc(compiler, input, &ptx, cubin, error)) {
        if (!input->folder || !(input->head.is_standalone || is_about_host(error)))
            return false;
        strbuf_clear(&ptx);
        strbuf_clear(binary);
        struct nvcc_input whole = {input->source, input->folder, &input->head.folders,
                                   &input->options};
        enum nvcc_outcome outcome = nvcc_compile(&whole, &ptx, cubin, error);
        SCOPED_PTR char *programs = installed_toolkit(CUDA_BIN_DIR);
        if (outcome == NVCC_MISSING)
            return error_set(
                error,
                "%.3800s\nHost code and the standard library need nvcc, which is neither "
                "in %s nor on the PATH.",
                error->text, programs);
        if (outcome == NVCC_FAILED)
            return false;
    }
    if (!cubin)
        strbuf_add_bytes(binary, strbuf_text(&ptx), strlen(strbuf_text(&ptx)) + 1);
    if (input->head.is_standalone)
        source_append_symbols(strbuf_text(&ptx), binary);
    return true;
}

static bool read_ready(const struct compiler_input *input, struct strbuf *binary,
                       struct error *error) {
    if (!user_bytes_read(input->head.binary_path, binary, error))
        return false;
    if (hash_bytes(0, binary->data, binary->length) != input->head.binary_hash)
        return error_set(error, "%s has changed since it was read", input->head.binary_path);
    source_append_symbols(input->source, binary);
    return true;
}

bool compiler_run(const struct compiler *compiler, const char *source, const char *folder,
                  struct binary *binary, struct error *error) {
    SCOPED(compiler_input) input = compiler_input_new(compiler, source, folder);
    if (input.head.binary_path)
        return read_ready(&input, &binary->cubin, error);
    if (compiler->makes_ptx && kernel_source_is_arch_specific(source))
        return error_set(error, "it needs this GPU's own instructions, which NVRTC %d.%d lacks",
                         compiler->version / 100, compiler->version % 100);
    struct cache_key key, key_after;
    bool cacheable = compiler->cache_folder && find_key(compiler, &input, &key);
    if (cacheable && binary_cache_get(compiler->cache_folder, key, &binary->cubin))
        return true;
    double start_s = clock_now_s();
    bool compiled = compile(compiler, &input, &binary->cubin, error);
    binary->compile_ms = (clock_now_s() - start_s) * 1e3;
    /* A header may have been saved meanwhile. */
    if (compiled && cacheable && find_key(compiler, &input, &key_after) &&
        key_after.words[0] == key.words[0])
        binary_cache_put(compiler->cache_folder, key, &binary->cubin);
    return compiled;
}
