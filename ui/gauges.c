#include "ui/gauges.h"

#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"

/* The two threads share nothing but a socket, whose closing ends the reader. */
struct gauges {
    int socket;
    bool asked;
};

struct reader {
    int socket;
    char *uuid;
};

static void *serve(void *argument) {
    struct reader *reader = argument;
    struct sensors *sensors = sensors_open(reader->uuid);
    for (char request; recv(reader->socket, &request, 1, 0) == 1;) {
        struct readings readings = sensors_read(sensors);
        send(reader->socket, &readings, sizeof readings, MSG_NOSIGNAL);
    }
    sensors_close(sensors);
    close(reader->socket);
    free(reader->uuid);
    free(reader);
    return NULL;
}

struct gauges *gauges_open(const char *uuid) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    struct reader *reader = xmemdup(&(struct reader){ends[1], xstrdup(uuid)}, sizeof *reader);
    pthread_t thread;
    sigset_t hangup, before; /* is for the front end's thread, which may want to put it off */
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangup, &before);
    bool started = pthread_create(&thread, NULL, serve, reader) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        return xmemdup(&(struct gauges){ends[0]}, sizeof(struct gauges));
    }
    close(ends[0]);
    close(ends[1]);
    free(reader->uuid);
    free(reader);
    return NULL;
}

void gauges_request(struct gauges *gauges) {
    if (gauges && !gauges->asked)
        gauges->asked = send(gauges->socket, "?", 1, MSG_NOSIGNAL) == 1;
}

int gauges_fd(const struct gauges *gauges) {
    return gauges && gauges->asked ? gauges->socket : -1;
}

bool gauges_collect(struct gauges *gauges, struct readings *readings) {
    if (gauges_fd(gauges) < 0 || recv(gauges->socket, readings, sizeof *readings, MSG_DONTWAIT) < 0)
        return false;
    gauges->asked = false;
    return true;
}

void gauges_close(struct gauges *gauges) {
    if (gauges)
        close(gauges->socket);
    free(gauges);
}
