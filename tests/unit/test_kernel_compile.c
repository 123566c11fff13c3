/* NVRTC compiles the built-in kernel files, the support kernels and the examples without a GPU.
 *
 * For each file, on sm_80 and again on sm_90, the test takes from half of the problems the
 * configuration with the most features that have not been compiled there yet, and then more until
 * none is left. A feature is the value of a tunable, or whether a let is 0, 1 or something else,
 * since that is what the kernels branch on. Each file also gets one build for another architecture.
 * The files for sm_90a, and those for softmax, norm and topk, have too many configurations for
 * that, and get a few chosen builds.
 */
#include <inttypes.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/integer.h"
#include "base/strmap.h"
#include "base/text.h"
#include "device/cuda/support/arguments.h"
#include "kernel/directives.h"
#include "kernel/embedded.h"
#include "kernel/user_file.h"
#include "operations/gemm/realign/panel_steps.h"
#include "tests/unit/kernel_files.h"

enum { SAMPLES = 150, THREADS = 2 };

static const char *const problems[] = {
    "reduce func=sum shape=4096x4096 axes=1 dtype=f32",
    "reduce func=argmax shape=8589934593 dtype=i8",
    "reduce func=argmin shape=4099x4099 axes=0 dtype=f16 nan=skip",
    "reduce func=amax shape=100003x33 axes=1 dtype=bf16 indices=yes alpha=2 beta=1",
    "reduce func=mean shape=1000003x3 axes=0 dtype=i8 out=f16",
    "reduce func=prod shape=3x1000x1024 axes=0 dtype=i32 beta=2",
    "reduce func=max shape=64x300x7x5 axes=0+2 dtype=f64 indices=yes itype=i64",
    "reduce func=norm2 shape=3000x1001 axes=1 dtype=i8",
    "reduce func=norm2 shape=900x4000 axes=0 dtype=bf16",
    "reduce func=norm2 shape=3x400000 axes=1 dtype=f64",
    "reduce func=norm1 shape=90x80x7 strides=2000x20x2 axes=1 dtype=f32 out=i8",
    "prelu dir=fwd shape=256x512x7x7 dtype=bf16",
    "prelu dir=fwd shape=33x35x31x31 layout=nhwc dtype=u8",
    "prelu dir=fwd shape=3 weights=3 dtype=i8 wtype=i32",
    "prelu dir=bwd shape=256x512x7x7 dtype=f16 wtype=f32",
    "prelu dir=bwd shape=64x30x56x56 layout=nchw16c dtype=f32",
    "softmax shape=30000x197 dtype=f16",
    "norm func=layer dir=bwd shape=4000x2004 dtype=bf16 residual=yes",
    "topk shape=64x50257 k=300 dtype=bf16",
    "grouped m=300 n=7 k=200 groups=50 types=e4m3",
    "gemm m=4096 n=16 k=4096 ta=t types=bf16 epilogue=bias+gelu",
    "gemm m=512 n=8 k=500000 types=f32 beta=1",
    "gemm m=3 n=1001 k=777 batch=2 types=f64 epilogue=prelu align=8",
    "gemm m=2048 n=2 k=8192 ta=t types=e4m3",
    "gemm m=3 n=1000 k=8192 ta=t types=f16",
    "gemm m=100 n=40 k=16384 ta=t types=bf16 epilogue=bias",
    "gemm m=1001 n=7 k=333 types=i8 beta=1",
    "gemm m=1760 n=128 k=1760 ta=t types=f32",
    "gemm m=333 n=70 k=5001 tb=t types=f32 beta=1 epilogue=bias+relu",
    "gemm m=31 n=24 k=16 ta=t batch=5000 types=bf16 beta=1 epilogue=bias",
    "gemm m=3 n=5 k=2 tb=t ldc=4 stride_a=0 batch=2000000000 types=f64",
};

static const char *const examples[] = {"profiles/kernels/row_sum.cu",
                                       "profiles/kernels/prelu_planes.cu",
                                       "profiles/kernels/tiled_gemm.cu"};

struct job {
    struct recipe build;
    int arch;
    char *title, *complaint;
    struct strings functions; /* that it must have, besides those that the build launches */
};

struct jobs {
    struct VEC_OF(struct job) list;
    size_t files;
    atomic_size_t next;
};

struct sample {
    const char *problem;
    struct kernel_space *space;
    int arch;
    char *config;
    struct strings features;
};
struct samples VEC_OF(struct sample);

static struct strings features_of(const struct kernel_file *file, const char *source) {
    struct strings features = {0};
    for (size_t i = file->constant_count; i < file->expressions.symbols.count; i++) {
        char text[128];
        if (!symbol_is_macro(&file->expressions.symbols.items[i]))
            continue;
        TEXT_FORMAT(text, "#define %s ", file->expressions.symbols.items[i].name.text);
        int64_t value = strtoll(strstr(source, text) + strlen(text), NULL, 10);
        bool is_tunable = false;
        for (int t = 0; t < file->tunable_count; t++)
            is_tunable |= file->tunables[t].symbol == (int)i;
        TEXT_FORMAT(text, "%zu=%" PRId64, i, is_tunable ? value : LESSER(value, 2));
        strings_add(&features, text);
    }
    return features;
}

static void add_samples(const struct kernel_file *file, struct sample sample,
                        struct samples *samples) {
    size_t size = kernel_space_size(sample.space), count = LESSER(size, SAMPLES);
    for (size_t i = 0; i < count; i++) {
        struct strings one = {0};
        kernel_space_list(sample.space, i * size / count, 1, &one);
        struct recipe build = built(sample.space, one.items[0]);
        sample.config = xstrdup(one.items[0]);
        sample.features = features_of(file, build.source);
        VEC_PUSH(samples, sample);
        recipe_free(&build);
        strings_free(&one);
    }
}

/* Adds the sample from `first` on with the most new features, if it has at least `least`. */
static bool add_best(const struct kernel_file *file, const struct samples *samples, size_t first,
                     size_t least, struct strmap *seen, struct jobs *jobs) {
    const struct sample *best = NULL;
    for (size_t i = first; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        size_t fresh = 0;
        for (size_t j = 0; j < sample->features.count; j++)
            fresh += !strmap_get(seen, sample->features.items[j], NULL);
        if (fresh >= least) {
            best = sample;
            least = fresh + 1;
        }
    }
    if (!best)
        return false;
    for (size_t j = 0; j < best->features.count; j++)
        strmap_put(seen, best->features.items[j], 0);
    VEC_PUSH(&jobs->list, (struct job){built(best->space, best->config), best->arch,
                                       xasprintf("%s:%s for sm_%d on %s", file->name, best->config,
                                                 best->arch, best->problem)});
    return true;
}

static void assert_every_value_seen(const struct kernel_file *file, const struct strmap *seen) {
    for (int t = 0; t < file->tunable_count; t++)
        for (size_t i = 0; i < file->tunables[t].values.count; i++) {
            char feature[64];
            int64_t value = file->tunables[t].values.items[i];
            TEXT_FORMAT(feature, "%d=%" PRId64, file->tunables[t].symbol, value);
            if (!strmap_get(seen, feature, NULL))
                fail_msg("no problem of this test lets %s have %s=%" PRId64, file->name,
                         file->tunables[t].key.text, value);
        }
}

/* Adds builds for one target from the first `most` problems that the file serves there, and with
 * `every_feature` more until no feature is left. Returns the features that they have. */
static struct strmap add_builds(const struct kernel_file *file, const struct kernel_target *target,
                                size_t most, bool every_feature, struct jobs *jobs) {
    struct kernel_space *spaces[COUNT_OF(problems)] = {0};
    struct samples samples = {0};
    struct strmap seen = {0};
    for (size_t i = 0, served = 0; i < COUNT_OF(problems) && served < most; i++) {
        struct problem problem = parsed(problems[i]);
        struct error error;
        spaces[i] = kernel_space_open(file, &problem, NULL, target, &error);
        if (!spaces[i])
            continue;
        served++;
        size_t first = samples.count;
        add_samples(file, (struct sample){problems[i], spaces[i], target->arch}, &samples);
        /* After the first, problems take turns between the two main architectures. */
        if (served == 1 || served % 2 == (target->arch == ampere.arch))
            add_best(file, &samples, first, 0, &seen, jobs);
    }
    /* A file for one architecture has nothing for the others. */
    assert_true(samples.count > 0 || !every_feature || (file->arch && file->arch != target->arch));
    while (every_feature && add_best(file, &samples, 0, 1, &seen, jobs))
        continue;
    for (size_t i = 0; i < samples.count; i++) {
        free(samples.items[i].config);
        strings_free(&samples.items[i].features);
    }
    for (size_t i = 0; i < COUNT_OF(problems); i++)
        kernel_space_close(spaces[i]);
    VEC_FREE(&samples);
    return seen;
}

static void add_file(const char *path, const char *source, struct jobs *jobs) {
    static const int other_archs[] = {75, 100, 120};
    struct kernel_file *file = parsed_kernel(path, source);
    struct strmap seen = add_builds(file, &hopper, SIZE_MAX, true, jobs);
    assert_every_value_seen(file, &seen); /* not so on sm_80, which has no clusters */
    strmap_free(&seen);
    seen = add_builds(file, &ampere, SIZE_MAX, true, jobs);
    strmap_free(&seen);
    struct kernel_target other = hopper;
    other.arch = other_archs[jobs->files++ % COUNT_OF(other_archs)];
    seen = add_builds(file, &other, 1, false, jobs);
    strmap_free(&seen);
    kernel_file_free(file);
}

/* Appends each name in quotes, in a file of the host's, that starts with `prefix`. */
static void add_quoted(const char *path, const char *prefix, struct strings *names) {
    char *text = source_file(path);
    size_t before = names->count;
    for (const char *at = text; (at = strchr(at, '"')); at++)
        if (text_starts_with(at + 1, prefix))
            VEC_PUSH(names, xstrndup(at + 1, strcspn(at + 1, "\"")));
    assert_true(names->count > before);
    free(text);
}

/* The source that a GPU asks for, which must have every function that the host looks up in it. It
 * also asserts that the structures they pass to each other have the sizes that they have here. */
static void add_support(const struct operation *operation, struct jobs *jobs) {
    char *source = builtin_support_source(operation);
    struct strings functions = {0};
    if (operation) {
        struct problem example = parsed(operation->example);
        struct maths maths;
        operation->maths(&example, &maths);
        add_quoted("src/device/cuda/reference.c", maths.tiles ? "kr_" : "kr_reference_fold",
                   &functions);
        add_quoted("src/device/cuda/reference.c", "kr_reference_merge", &functions);
    } else {
        add_quoted("src/device/cuda/support.c", "kr_", &functions);
        add_quoted("src/device/cuda/timer.c", "kr_", &functions);
    }
    for (int arch = 80; arch <= 90; arch += 10) {
        char *checked = xasprintf(
            "%sstatic_assert(sizeof(pass_arguments) == %zu && sizeof(source) == %zu && "
            "sizeof(reference) == %zu && sizeof(answer) == %zu && sizeof(digest_arguments) == "
            "%zu);\n",
            source, sizeof(struct pass_arguments), sizeof(struct source), sizeof(struct reference),
            sizeof(struct answer), sizeof(struct digest_arguments));
        char *title =
            xasprintf("support for %s on sm_%d", operation ? operation->name : "all", arch);
        VEC_PUSH(
            &jobs->list,
            (struct job){{.source = checked}, arch, title, .functions = strings_copy(&functions)});
    }
    strings_free(&functions);
    free(source);
}

/* NULL if the binary has every function that the job needs. */
static char *check_binary(nvrtcProgram program, const struct job *job) {
    size_t size = 0, named = job->functions.count;
    nvrtcGetCUBINSize(program, &size);
    char *cubin = xcalloc(size + 1, 1), *complaint = NULL;
    nvrtcGetCUBIN(program, cubin);
    for (size_t i = 0; i < named + (size_t)job->build.plain.kernel_count && !complaint; i++) {
        const char *name = i < named ? job->functions.items[i] : job->build.kernels[i - named].text;
        char *section = xasprintf(".text.%s", name);
        if (!memmem(cubin, size, section, strlen(section) + 1))
            complaint = xasprintf("there is no function %s", name);
        free(section);
    }
    free(cubin);
    return complaint;
}

/* NULL if it compiles without a warning. */
static char *compile(const struct job *job) {
    char arch[24];
    TEXT_FORMAT(arch, "-arch=sm_%d%s", job->arch,
                kernel_source_is_arch_specific(job->build.source) ? "a" : "");
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtcCreateProgram(&program, job->build.source, "k", embedded_count,
                                            embedded_texts, embedded_paths);
    if (result == NVRTC_SUCCESS)
        result = nvrtcCompileProgram(program, 2, (const char *[]){arch, "-std=c++17"});
    size_t size = 0;
    nvrtcGetProgramLogSize(program, &size);
    char *log = xcalloc(size + 1, 1);
    nvrtcGetProgramLog(program, log);
    char *complaint = result != NVRTC_SUCCESS || strstr(log, "warning")
                          ? xasprintf("%s\n%s", nvrtcGetErrorString(result), log)
                          : check_binary(program, job);
    free(log);
    nvrtcDestroyProgram(&program);
    return complaint;
}

static void *work(void *argument) {
    struct jobs *jobs = argument;
    for (size_t i; (i = atomic_fetch_add(&jobs->next, 1)) < jobs->list.count;)
        jobs->list.items[i].complaint = compile(&jobs->list.items[i]);
    return NULL;
}

static void assert_all_compile(struct jobs *jobs) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, jobs), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int failures = 0;
    for (size_t i = 0; i < jobs->list.count; i++) {
        struct job *job = &jobs->list.items[i];
        failures += job->complaint != NULL;
        print_message("%s: %s\n", job->title, job->complaint ? job->complaint : "ok");
        recipe_free(&job->build);
        strings_free(&job->functions);
        free(job->title);
        free(job->complaint);
    }
    VEC_FREE(&jobs->list);
    assert_int_equal(failures, 0);
}

/* Each stands for the most preferred configuration whose name has `setting`. */
static const struct chosen_build {
    const char *kernel, *problem, *capacity, *setting;
    int arch; /* 0 for a file that needs sm_90a */
} chosen_builds[] = {
    {"wgmma", "gemm m=256 n=16 k=7168 ta=t types=bf16 epilogue=bias", ":n=..64", "split=4"},
    {"wgmma", "gemm m=4096 n=2048 k=512 tb=t types=f16 beta=1", "", "cluster_m=2"},
    {"wgmma", "gemm m=37 n=37 k=37 batch=600 types=bf16", "", "split=1"},
    {"wgmma", "gemm m=64 n=40 k=72 ta=t tb=t types=f16-f32", ":k=..128,lda=..128",
     "any_alignment=1"},
    {"wgmma", "gemm m=256 n=32 k=512 types=tf32", "", "rows=128"},
    {"wgmma", "gemm m=256 n=40 k=1040 ta=t types=e5m2 scaling=block", ":n=..64", "flip=1"},
    {"wgmma", "gemm m=80 n=16 k=512 ta=t types=e4m3 scaling=row epilogue=bias", "", "split=2"},
    {"wgmma", "gemm m=64 n=8 k=256 ta=t types=e4m3 accumulate=fast", "", "split=1"},
    {"skinny_mma", "gemm m=250 n=5 k=1040 ta=t types=e4m3xe5m2 scaling=block", "", "warps=2", 89},
    {"wgmma_grouped", "grouped m=136 n=40 k=72 groups=33", ":n=..64", "columns=32"},
    {"wgmma_grouped", "grouped m=70 n=9 k=144 groups=3 types=e4m3", "", "columns=16"},
    {"bf16x6", "gemm m=256 n=5 k=4096 ta=t epilogue=bias", ":n=..32", "split=4"},
    {"bf16x6", "gemm m=36 n=24 k=128 tb=t batch=300 beta=1", "", "flip=0"},
    {"bf16x6", "gemm m=40 n=32768 k=512", "", "flip=1,rows=256"},
    {"general", "grouped m=300 n=70 k=200 groups=5 types=e4m3", ":n=..128", "default", 80},
    {"held", "softmax shape=900x20001 dtype=bf16", "", "cluster=4", 90},
    {"held", "softmax shape=3x300001 log=yes dir=bwd", "", "twice=2", 80},
    {"held", "norm shape=90000x24 dtype=f16 wtype=f32 residual=yes", "", "depth=2,waves=1", 75},
    {"held", "norm func=layer dir=bwd shape=900x777", ":shape0=..900,shape1=..777", "lanes=64", 90},
    {"rounds", "topk shape=3000x130 k=5 itype=i32", "", "vec=4,lanes=32", 90},
    {"rounds", "topk shape=3000x24 k=5 dtype=f16", ":shape1=..24", "lanes=4", 75},
    {"bisection", "topk shape=300x4099 k=200 dtype=bf16", "", "block=128", 90},
    {"bisection", "topk shape=30x999 k=64", ":shape0=..30,shape1=..999", "block=32", 75},
    {"threshold", "topk shape=9x30001 k=20", ":shape0=..9,shape1=..30001", "share=4", 90},
    {"threshold", "topk shape=64x8192 k=300 dtype=bf16", "", "block=256,share=4", 75},
};

static const char *path_of(const struct chosen_build *chosen) {
    return builtin_kernel_named(parsed(chosen->problem).operation, chosen->kernel);
}

static bool has_chosen_builds(const char *path) {
    for (size_t i = 0; i < COUNT_OF(chosen_builds); i++)
        if (!strcmp(path, path_of(&chosen_builds[i])))
            return true;
    return false;
}

static void add_chosen_build(const struct chosen_build *chosen, struct jobs *jobs) {
    struct kernel_file *file = parsed_kernel(path_of(chosen), builtin_kernel_text(path_of(chosen)));
    struct problem problem = parsed(chosen->problem);
    struct capacity capacity;
    struct error error;
    SCOPED(strings) configs = {0};
    assert_succeeds(capacity_parse(chosen->capacity, &problem, &capacity, &error), &error);
    struct kernel_target target = hopper;
    target.arch = chosen->arch ? chosen->arch : hopper.arch;
    target.threads_per_sm = target.arch == 75 ? 1024 : hopper.threads_per_sm;
    struct kernel_space *space = kernel_space_open(file, &problem, &capacity, &target, &error);
    assert_succeeds(space != NULL, &error);
    kernel_space_list(space, 0, SIZE_MAX, &configs);
    size_t at = 0;
    while (at < configs.count && !strstr(configs.items[at], chosen->setting))
        at++;
    if (at == configs.count)
        fail_msg("%s has no %s for %s", file->name, chosen->setting, chosen->problem);
    struct job job = {built(space, configs.items[at]), target.arch,
                      xasprintf("%s:%s on %s", file->name, configs.items[at], chosen->problem)};
    assert_int_equal(kernel_source_is_arch_specific(job.build.source), !chosen->arch);
    VEC_PUSH(&jobs->list, job);
    kernel_space_close(space);
    kernel_file_free(file);
}

TEST(the_built_in_kernels_compile) {
    struct jobs jobs = {0};
    for (size_t i = 0; builtin_kernel_path(i); i++)
        if (!has_chosen_builds(builtin_kernel_path(i)))
            add_file(builtin_kernel_path(i), builtin_kernel_text(builtin_kernel_path(i)), &jobs);
    assert_all_compile(&jobs);
}

TEST(the_chosen_builds_compile) {
    struct jobs jobs = {0};
    for (size_t i = 0; i < COUNT_OF(chosen_builds); i++)
        add_chosen_build(&chosen_builds[i], &jobs);
    assert_all_compile(&jobs);
}

TEST(the_examples_compile) {
    struct jobs jobs = {0};
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        char *source = source_file(examples[i]);
        add_file(examples[i], source, &jobs);
        free(source);
    }
    char *manual = source_file("man/kernrank-kernel.7"), *start = strstr(manual, "//kr op");
    *strstr(start, ".Ed") = '\0';
    add_file("manual.cu", start, &jobs);
    free(manual);
    assert_all_compile(&jobs);
}

/* The first configuration and one from the middle of the list. */
static void add_with_capacity(const char *path, const char *source, const char *line,
                              const char *sizes, struct jobs *jobs) {
    struct kernel_file *file = parsed_kernel(path, source);
    struct problem problem = parsed(line);
    struct capacity capacity;
    struct error error;
    SCOPED(strings) configs = {0};
    assert_succeeds(capacity_parse(sizes, &problem, &capacity, &error), &error);
    struct kernel_space *space = kernel_space_open(file, &problem, &capacity, &hopper, &error);
    assert_succeeds(space != NULL, &error);
    kernel_space_list(space, 0, 1, &configs);
    kernel_space_list(space, GREATER(kernel_space_size(space) / 2, 1), 1, &configs);
    for (size_t i = 0; i < configs.count; i++)
        VEC_PUSH(&jobs->list,
                 (struct job){built(space, configs.items[i]), hopper.arch,
                              xasprintf("%s:%s on %s", file->name, configs.items[i], line)});
    kernel_space_close(space);
    kernel_file_free(file);
}

TEST(they_compile_with_sizes_that_vary) {
    static const char product[] = "gemm m=300 n=8 k=2048 ta=t batch=2 epilogue=prelu mask=all",
                      product_sizes[] = ":m=..300,n=..16,ldc=..300,batch=..2,stride_b=..32768,"
                                        "stride_c=..4800",
                      length[] = ":shape0=..9,shape1=..30001,strides0=..30001";
    static const char *const cases[][3] = {
        {"skinny", "gemm m=4096 n=3 k=4096 ta=t types=bf16", ":m=..4096,n=..4,ldc=..4096"},
        {"skinny", "gemm m=3 n=1001 k=7777 tb=t", ":m=..3,lda=..3,ldc=..3"},
        {"skinny_mma", "gemm m=3 n=1001 k=4096 ta=t types=f16", ":m=..16,n=..1001,ldc=..16"},
        {"skinny_mma", "gemm m=250 n=33 k=16392 ta=t types=bf16 epilogue=bias", ":n=..48"},
        {"ffma", product, product_sizes},
        {"tiny_batch", "gemm m=5 n=7 k=3 batch=900 epilogue=prelu mask=all", ":batch=..70000"},
        {"rows", "reduce func=argmax shape=9x30001 axes=1 dtype=bf16", length},
        {"rows", "prelu dir=bwd shape=64x6x31x31", ":shape0=..64"},
        {"general", "reduce func=mean shape=9x30001 axes=1", length},
        {"columns", "reduce func=max shape=9001x3 axes=1", ":shape0=..9001"},
        {"columns", "reduce shape=2x700x256 axes=1", ":shape1=..700,strides0=..179200"},
        {"staged", "reduce shape=901x7x5 axes=1 dtype=bf16", ":shape0=..901"},
        {"flat", "prelu shape=33x5x7x7 dtype=f16", ":shape0=..33"},
    };
    struct jobs jobs = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = builtin_kernel_named(parsed(cases[i][1]).operation, cases[i][0]);
        add_with_capacity(path, builtin_kernel_text(path), cases[i][1], cases[i][2], &jobs);
    }
    const char *example = "profiles/kernels/ranged_row_sum.cu";
    SCOPED_PTR char *source = source_file(example);
    add_with_capacity(example, source, "reduce shape=9x4096 axes=1", ":shape0=..9", &jobs);
    add_with_capacity(PANELS_PATH, builtin_kernel_text(PANELS_PATH), product, product_sizes, &jobs);
    assert_all_compile(&jobs);
}

/* Such a copy passes no sizes to their functions. */
TEST(a_copy_of_a_released_kernel_still_finds_its_headers) {
    struct jobs jobs = {0};
    add_file("copy.cu",
             "//kr op reduce\n"
             "//kr launch copy grid(1) block(1)\n"
             "#include \"backend/cuda/kernels/packed.cuh\"\n"
             "extern \"C\" __global__ void copy() {}\n",
             &jobs);
    add_file("copy.cu",
             "//kr op gemm\n"
             "//kr applies KR_A_TYPE == KR_F64\n"
             "//kr let FLIPPED = 0\n"
             "//kr launch copy grid(1) block(1)\n"
             "#include \"backend/cuda/kernels/skinny_result.cuh\"\n"
             "extern \"C\" __global__ void copy(kr_d_t *d, float *slopes) {\n"
             "    store_result(1, d, d, slopes, 0, 0);\n"
             "    d[result_offset({1})] = apply_epilogue(1, d, slopes, {1});\n"
             "}\n",
             &jobs);
    assert_all_compile(&jobs);
}

TEST(the_support_kernels_compile) {
    const char *steps = "src/operations/gemm/realign/panel_steps.c";
    struct jobs jobs = {0};
    add_file(PANELS_PATH, builtin_kernel_text(PANELS_PATH), &jobs);
    add_quoted(steps, "realign_", &jobs.list.items->functions);
    add_quoted(steps, "gemm_", &jobs.list.items->functions);
    add_support(NULL, &jobs);
    for (size_t i = 0; operations[i]; i++)
        add_support(operations[i], &jobs);
    assert_all_compile(&jobs);
}

/* Some stand under an #if that none of the builds above makes true. */
TEST(every_include_names_an_embedded_file) {
    for (int i = 0; i < embedded_count; i++) {
        for (const char *at = embedded_texts[i];
             !strstr(embedded_paths[i], ".inc") && (at = strchr(at, '#')); at++) {
            bool quoted = false;
            char *name = include_name(at, &quoted);
            if (name && quoted && !builtin_kernel_text(name))
                fail_msg("%s includes %s, which is not embedded", embedded_paths[i], name);
            free(name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_kernels_compile),
        cmocka_unit_test(the_chosen_builds_compile),
        cmocka_unit_test(the_examples_compile),
        cmocka_unit_test(they_compile_with_sizes_that_vary),
        cmocka_unit_test(a_copy_of_a_released_kernel_still_finds_its_headers),
        cmocka_unit_test(the_support_kernels_compile),
        cmocka_unit_test(every_include_names_an_embedded_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
