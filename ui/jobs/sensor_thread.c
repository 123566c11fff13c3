#include "ui/jobs/sensor_thread.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define READING_GAP_S 1.0

/* The two threads share nothing but a socket, whose closing ends the reader. */
static void *serve(void *argument) {
    struct sensor_thread *reader = argument;
    struct sensors *sensors = sensors_open(reader->uuid);
    for (char request; recv(reader->socket, &request, 1, 0) == 1;) {
        struct readings readings = sensors_read(sensors);
        send(reader->socket, &readings, sizeof readings, MSG_NOSIGNAL);
    }
    sensors_close(sensors);
    close(reader->socket);
    free(reader);
    return NULL;
}

void sensor_thread_follow(struct sensor_thread *thread, const char *uuid) {
    if (strcmp(uuid, thread->uuid) == 0)
        return;
    sensor_thread_close(thread);
    *thread = (struct sensor_thread){-1, .readings = sensors_read(NULL)};
    TEXT_COPY(thread->uuid, uuid);
    int ends[2];
    if (!*uuid || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    thread->socket = ends[0];
    struct sensor_thread *reader = xmemdup(thread, sizeof *thread);
    reader->socket = ends[1];
    pthread_t id;
    sigset_t hangup, before; /* is for the front end's thread, which may want to put it off */
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangup, &before);
    if (pthread_create(&id, NULL, serve, reader) == 0) {
        pthread_detach(id);
    } else {
        sensor_thread_close(thread);
        sensor_thread_close(reader);
        free(reader);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void sensor_thread_request(struct sensor_thread *thread) {
    if (thread->socket < 0 || thread->asked || clock_now_s() < thread->next_s)
        return;
    thread->asked = send(thread->socket, "?", 1, MSG_NOSIGNAL) == 1;
    thread->next_s = clock_now_s() + READING_GAP_S;
}

void sensor_thread_collect(struct sensor_thread *thread) {
    if (recv(thread->socket, &thread->readings, sizeof thread->readings, MSG_DONTWAIT) > 0)
        thread->asked = false;
}

void sensor_thread_close(struct sensor_thread *thread) {
    if (thread->socket >= 0)
        close(thread->socket);
    thread->socket = -1;
}
