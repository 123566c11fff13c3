#include "kernel/compiler/jit.h"

#include <pthread.h>
#include <unistd.h>

#include "base/cores.h"
#include "base/integer.h"
#include "kernel/compiler/compile_server.h"

enum { MAX_THREADS = 16 };

struct compilation {
    struct compilation *next; /* in the queue */
    char *source, *folder;
    struct binary binary;
    struct error error;
    bool done, ok, released;
};

struct jit {
    struct compiler compiler;
    pid_t servers;
    int sockets[MAX_THREADS], socket_count; /* each thread takes one */
    pthread_t threads[MAX_THREADS];
    int thread_count;

    pthread_mutex_t lock; /* guards the rest, and each compilation's flags */
    pthread_cond_t changed;
    struct compilation *first, **tail;
    int sockets_taken, running;
    bool closing;
};

static void compilation_free(struct compilation *compilation) {
    free(compilation->source);
    free(compilation->folder);
    strbuf_free(&compilation->binary.cubin);
    free(compilation);
}

static void *serve(void *argument) {
    struct jit *jit = argument;
    pthread_mutex_lock(&jit->lock);
    int *socket = &jit->sockets[jit->sockets_taken++];
    while (jit->first || !jit->closing) {
        struct compilation *next = jit->first;
        if (!next) {
            pthread_cond_wait(&jit->changed, &jit->lock);
            continue;
        }
        jit->first = next->next;
        if (!jit->first)
            jit->tail = &jit->first;
        if (!next->released) {
            jit->running++;
            pthread_mutex_unlock(&jit->lock);
            next->ok = compile_server_run(socket, &jit->compiler, next->source, next->folder,
                                          &next->binary, &next->error);
            pthread_mutex_lock(&jit->lock);
            jit->running--;
        }
        next->done = true;
        if (next->released)
            compilation_free(next);
        pthread_cond_broadcast(&jit->changed);
    }
    pthread_mutex_unlock(&jit->lock);
    return NULL;
}

struct jit *jit_open(int arch) {
    struct jit *jit = xcalloc(1, sizeof *jit);
    compiler_open(&jit->compiler, arch);
    pthread_mutex_init(&jit->lock, NULL);
    pthread_cond_init(&jit->changed, NULL);
    jit->tail = &jit->first;
    jit->socket_count = LESSER(cores_available(), MAX_THREADS);
    jit->servers = compile_servers_start(&jit->compiler, jit->sockets, jit->socket_count);
    while (jit->thread_count < jit->socket_count &&
           pthread_create(&jit->threads[jit->thread_count], NULL, serve, jit) == 0)
        jit->thread_count++;
    if (!jit->thread_count)
        abort();
    return jit;
}

void jit_close(struct jit *jit) {
    pthread_mutex_lock(&jit->lock);
    jit->closing = true;
    pthread_cond_broadcast(&jit->changed);
    pthread_mutex_unlock(&jit->lock);
    for (int i = 0; i < jit->thread_count; i++)
        pthread_join(jit->threads[i], NULL);
    for (int i = 0; i < jit->socket_count; i++)
        close(jit->sockets[i]);
    compile_servers_join(jit->servers);
    free(jit->compiler.cache_folder);
    pthread_cond_destroy(&jit->changed);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}

struct compilation *jit_request(struct jit *jit, const char *source, const char *folder) {
    struct compilation *compilation = xcalloc(1, sizeof *compilation);
    compilation->source = xstrdup(source);
    compilation->folder = xstrdup_or_null(folder);
    pthread_mutex_lock(&jit->lock);
    *jit->tail = compilation;
    jit->tail = &compilation->next;
    pthread_cond_broadcast(&jit->changed);
    pthread_mutex_unlock(&jit->lock);
    return compilation;
}

const struct binary *jit_wait(struct jit *jit, struct compilation *compilation,
                              struct error *error) {
    pthread_mutex_lock(&jit->lock);
    while (!compilation->done)
        pthread_cond_wait(&jit->changed, &jit->lock);
    pthread_mutex_unlock(&jit->lock);
    if (!compilation->ok)
        *error = compilation->error;
    return compilation->ok ? &compilation->binary : NULL;
}

void jit_release(struct jit *jit, struct compilation *compilation) {
    if (!compilation)
        return;
    pthread_mutex_lock(&jit->lock);
    compilation->released = true;
    if (compilation->done)
        compilation_free(compilation);
    pthread_mutex_unlock(&jit->lock);
}

void jit_wait_until_idle(struct jit *jit) {
    pthread_mutex_lock(&jit->lock);
    while (jit->first || jit->running)
        pthread_cond_wait(&jit->changed, &jit->lock);
    pthread_mutex_unlock(&jit->lock);
}
