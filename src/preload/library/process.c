#include "preload/library/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping mapping;

void process_lock(void) {
    pthread_mutex_lock(&lock);
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void hold_lock_across_forks(void) {
    pthread_atfork(process_lock, process_unlock, process_unlock);
}

void process_notice(const char *format, ...) {
    char text[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    dprintf(STDERR_FILENO, "kernrank: %s\n", text);
}

static void map_exchange(void) {
    const char *path = secure_getenv(EXCHANGE_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (path && fd < 0)
        process_notice("%s: %s; this process runs without kernrank", path, strerror(errno));
    if (fd < 0)
        return;
    if (!mapping_open(fd, &mapping))
        process_notice(PRELOAD_LIBRARY " does not belong to this kernrank, and does nothing");
    close(fd);
}

const struct mapping *process_mapping(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_exchange);
    return mapping.exchange ? &mapping : NULL;
}
