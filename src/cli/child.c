#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "cli/cli.h"
#include "cli/output.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, BY_SIGNAL = 128 };

static sigset_t watched_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

/* A failed exec sends its errno down the pipe. */
static _Noreturn void become(char *const *argv, pid_t parent, int pipe_end) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be handed on */
    output_hand_over();
    if (getppid() == parent)
        execvp(argv[0], argv);
    int cause = errno;
    file_write_all(pipe_end, &cause, sizeof cause);
    _exit(CANNOT_RUN);
}

/* Returns 0 or the errno. */
static int start(char *const *argv, const sigset_t *watched, pid_t *child) {
    int ends[2], cause = 0;
    sigset_t mask;
    pid_t parent = getpid();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    sigprocmask(SIG_BLOCK, watched, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, the status would be lost */
    *child = fork();
    if (*child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        become(argv, parent, ends[1]);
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
    if (signal->si_signo == SIGCHLD)
        return false;
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != child;
}

struct child_end child_run(char *const *argv, void (*tick)(void *context), void *context) {
    sigset_t watched = watched_signals();
    pid_t child = 0;
    int status = 0, cause = start(argv, &watched, &child);
    if (cause) {
        cli_notice("%s: %s", argv[0], strerror(cause));
        return (struct child_end){false, cause == ENOENT ? NOT_FOUND : CANNOT_RUN};
    }
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigtimedwait(&watched, &signal, &(struct timespec){.tv_sec = 1}) < 0) {
            if (tick)
                tick(context);
        } else if (is_for_child(&signal, child)) {
            kill(child, signal.si_signo);
        }
    }
    if (WIFSIGNALED(status))
        return (struct child_end){true, BY_SIGNAL + WTERMSIG(status), WTERMSIG(status)};
    return (struct child_end){true, WEXITSTATUS(status)};
}

int child_pass_on(struct child_end end) {
    if (end.signal) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, end.signal);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the command's */
        signal(end.signal, SIG_DFL);
        raise(end.signal);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    return end.status;
}
