/* What the supervisor and the device process say to each other over their socket. Both run the same
 * executable, so plain data travels as its bytes; records travel as the lines of a results file. */
#ifndef KERNRANK_ENGINE_MESSAGE_H
#define KERNRANK_ENGINE_MESSAGE_H

#include <stdatomic.h>

#include "engine/job.h"

enum message_kind {
    /* Requests. The device process ends its answer to each with MESSAGE_DONE. */
    MESSAGE_JOB,  /* `job`, without its tasks: open the device if need be, and list its providers */
    MESSAGE_TASK, /* `task`, of the latest job */

    MESSAGE_OPENED,   /* `opened`, for each job */
    MESSAGE_RECORD,   /* `record`, for the results file and the board */
    MESSAGE_PREVIEW,  /* `record`, for the board alone; a later one replaces it */
    MESSAGE_RANKED,   /* `record`: the summary that stands if the task is cut short from now on */
    MESSAGE_PROGRESS, /* `progress` */
    MESSAGE_SUSPECT,  /* `suspect` */
    MESSAGE_WARNING,  /* `error`: for the user; the task goes on */
    MESSAGE_SKIPPED,  /* `error`: the task cannot be run */
    MESSAGE_FAILED,   /* `failure` and `error`: the job cannot go on */
    MESSAGE_FAULT,    /* `error`: the device has faulted, and the process ends */
    MESSAGE_DONE,     /* `grown_bytes` of resident memory since the process started */
};

struct progress {
    enum phase phase;
    double fraction, left_s;
    int64_t tried;
    char compiling[64]; /* the user's kernel file that is waited for, or empty */
    double excused_s;   /* of compiling, which has just been given back to the budget */
};

/* What is to blame if the process dies or falls silent from now on. */
struct suspect {
    struct row row;   /* that reports the crash; its candidate is NULL if nothing is to blame */
    bool is_running;  /* else it is only being listed or prepared */
    double limit_s;   /* its deadline; 0 for none */
    bool is_counting; /* the profiler is to blame, and no row */
};

struct opened_device {
    struct device_info info;
    char notice[512];
};

struct message {
    enum message_kind kind;
    union {
        struct job job;
        struct task task;
        struct opened_device opened;
        struct record record;
        struct progress progress;
        struct suspect suspect;
        struct {
            enum job_failure failure;
            struct error error;
        };
        int64_t grown_bytes;
    };
};

/* In memory that the two processes share, since the device process reads no message during a task.
 */
struct job_flags {
    atomic_bool abandoned;   /* drop the job at once */
    atomic_bool wrapping_up; /* go straight to the last race */
};

/* These fail once the other process has gone. The sender keeps what its message points to, and the
 * receiver owns what its own points to. */
bool message_send(int socket, const struct message *message);
bool message_receive(int socket, struct message *message);

/* The device process's end of the socket. Its functions end the process if the other has gone. */
struct reporter {
    int socket;
    struct job_flags *flags;
};

void reporter_send(const struct reporter *reporter, const struct message *message);
/* For the results file and the board. The caller keeps what the record points to. */
void reporter_emit(const struct reporter *reporter, struct record record);
/* Ends the job. */
void reporter_fail(const struct reporter *reporter, enum job_failure failure,
                   const struct error *error);
/* Ends the process, after a fault of the device. */
_Noreturn void reporter_fault(const struct reporter *reporter, const struct error *error);

#endif
