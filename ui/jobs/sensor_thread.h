/* Reads a GPU's sensors on a thread of its own, and only when asked. */
#ifndef KERNRANK_UI_JOBS_SENSOR_THREAD_H
#define KERNRANK_UI_JOBS_SENSOR_THREAD_H

#include <stdbool.h>

#include "device/sensors.h"

struct sensor_thread {
    int socket;    /* readable once a reading has been taken; negative without a thread */
    char uuid[48]; /* of the GPU; empty for none */
    double next_s; /* when it may be asked again */
    bool asked;
    struct readings readings; /* the latest */
};

/* Turns to that GPU, unless it is reading it already. */
void sensor_thread_follow(struct sensor_thread *thread, const char *uuid);
/* Asks for one reading, unless one is under way or was asked for a moment ago. */
void sensor_thread_request(struct sensor_thread *thread);
void sensor_thread_collect(struct sensor_thread *thread);
/* Does not wait for a reading that is under way. */
void sensor_thread_close(struct sensor_thread *thread);

#endif
