#include "cli/running/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/printing/output.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, BY_SIGNAL = 128, TICK_S = 1 };

static sigset_t mask_before; /* the signals that were blocked before the command started */

/* `streams` are the descriptors that become 0, 1 and 2. */
static bool lead_session(const int streams[3]) {
    bool ok = setsid() >= 0 && ioctl(streams[0], TIOCSCTTY, 0) == 0;
    for (int fd = 0; ok && fd <= STDERR_FILENO; fd++)
        ok = dup2(streams[fd], fd) == fd;
    return ok;
}

/* A failed exec sends its errno down the pipe. */
static _Noreturn void become(char *const *argv, const struct strings *settings, const int *streams,
                             pid_t parent, int pipe_end) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be handed on */
    output_hand_over();
    for (size_t i = 0; i < settings->count; i++)
        putenv(settings->items[i]);
    if (getppid() == parent && (!streams || lead_session(streams)))
        execvp(argv[0], argv);
    int cause = errno;
    file_write_all(pipe_end, &cause, sizeof cause);
    _exit(CANNOT_RUN);
}

/* Returns 0 or the errno. Without `streams` the command shares ours. */
static int start(char *const *argv, const struct strings *settings, const int *streams,
                 const sigset_t *watched, pid_t *child) {
    int ends[2], cause = 0;
    pid_t parent = getpid();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    sigprocmask(SIG_BLOCK, watched, &mask_before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, the status would be lost */
    *child = fork();
    if (*child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask_before, NULL);
        become(argv, settings, streams, parent, ends[1]);
    }
    cause = *child < 0 ? errno : 0;
    close(ends[1]);
    if (*child > 0 && read(ends[0], &cause, sizeof cause) > 0)
        waitpid(*child, NULL, 0);
    close(ends[0]);
    return cause;
}

/* A terminal sends its signals to the command itself, but a hang-up to the session's leader alone.
 */
static bool is_for_child(const siginfo_t *signal, pid_t child) {
    int number = signal->si_signo;
    if (number == SIGCHLD)
        return false;
    if (signal->si_code == SI_KERNEL)
        return number == SIGALRM ||
               ((number == SIGHUP || number == SIGCONT) && getsid(0) == getpid());
    return signal->si_pid != child && signal->si_pid != getpid();
}

static sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Takes the default action of a signal that is blocked. */
static void suffer(int number) {
    sigset_t only = set_of(number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* A shell with job control takes the terminal back only when we stop. Any other parent would not
 * know to continue us. */
static void stop_too(pid_t child, int number) {
    sigset_t pending, resume = set_of(SIGCONT);
    sigpending(&pending);
    if (getsid(getppid()) != getsid(0) || getpgid(getppid()) == getpgrp() ||
        sigismember(&pending, SIGCONT))
        return;
    suffer(number);
    /* If the command was continued with us, a second SIGCONT could undo its next stop. */
    siginfo_t news = {0};
    waitid(P_PID, (id_t)child, &news, WCONTINUED | WSTOPPED | WNOHANG | WNOWAIT);
    if (news.si_pid)
        sigtimedwait(&resume, NULL, &(struct timespec){0});
}

static int await(pid_t child, const sigset_t *watched, void (*tick)(void *context), void *context) {
    for (double due_s = clock_now_s() + TICK_S;;) {
        int status = 0;
        siginfo_t signal;
        if (waitpid(child, &status, WNOHANG | WUNTRACED) != 0 && !WIFSTOPPED(status))
            return status;
        if (tick && (WIFSTOPPED(status) || clock_now_s() >= due_s)) {
            tick(context);
            due_s = clock_now_s() + TICK_S;
        }
        if (WIFSTOPPED(status))
            stop_too(child, WSTOPSIG(status));
        if (sigtimedwait(watched, &signal, &(struct timespec){.tv_sec = TICK_S}) > 0 &&
            is_for_child(&signal, child))
            kill(child, signal.si_signo);
    }
}

struct child_end child_refused(const char *program, int cause) {
    output_notice("%s: %s", program, strerror(cause));
    return (struct child_end){false, cause == ENOENT ? NOT_FOUND : CANNOT_RUN};
}

struct child_end child_ended(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return (struct child_end){true, BY_SIGNAL + WTERMSIG(wait_status), WTERMSIG(wait_status)};
    return (struct child_end){true, WEXITSTATUS(wait_status)};
}

struct child_end child_run(char *const *argv, const struct strings *settings,
                           void (*tick)(void *context), void *context) {
    sigset_t watched;
    sigfillset(&watched);
    pid_t child = 0;
    int cause = start(argv, settings, NULL, &watched, &child);
    return cause ? child_refused(argv[0], cause)
                 : child_ended(await(child, &watched, tick, context));
}

int child_start_on(char *const *argv, const struct strings *settings, int terminal, int errors,
                   pid_t *child) {
    sigset_t all;
    sigfillset(&all);
    int cause = start(argv, settings, (int[]){terminal, terminal, errors}, &all, child);
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    return cause;
}

void child_unblock_signals(void) {
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
}

int child_pass_on(struct child_end end) {
    if (end.signal) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the command's */
        suffer(end.signal);
    }
    return end.status;
}
