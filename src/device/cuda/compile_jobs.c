/* Compiling for a GPU that need not be here. */
#include "device/devices.h"
#include "kernel/compiler/jit.h"

static bool is_due(const struct compile_job *job) {
    return job->recipe.source && !job->cubin.length && !job->failure;
}

static void compile_for(int arch, struct compile_job *jobs, size_t count) {
    struct jit *jit = jit_open(arch);
    SCOPED_PTR struct compilation **started =
        (struct compilation **)xcalloc(count, sizeof(struct compilation *));
    for (size_t i = 0; i < count; i++)
        if (is_due(&jobs[i]) && jobs[i].arch == arch)
            started[i] = jit_request(jit, jobs[i].recipe.source, jobs[i].recipe.folder);
    for (size_t i = 0; i < count; i++) {
        if (!started[i])
            continue;
        struct error error;
        const struct binary *binary = jit_wait(jit, started[i], &error);
        if (binary)
            strbuf_add_bytes(&jobs[i].cubin, binary->cubin.data, binary->cubin.length);
        else
            jobs[i].failure = xstrdup(error.text);
        jit_release(jit, started[i]);
    }
    jit_close(jit);
}

void gpus_compile(struct compile_job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_due(&jobs[i]))
            compile_for(jobs[i].arch, jobs + i, count - i);
}
