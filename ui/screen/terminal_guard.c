#include "ui/screen/terminal_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "base/text.h"

static const int noted_signals[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT,  SIGTERM, SIGHUP,
                                    SIGQUIT,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

/* Signal handlers have no other way to reach this. */
static struct {
    volatile sig_atomic_t active;
    int screen, errors; /* what descriptors 1 and 2 were */
    int output[2], signals[2];
    struct termios modes; /* to put back */
    char reset_sequences[256];
    struct sigaction before[NSIG];
} guard;

/* The last words of a dying library are its only explanation, so they are passed on. */
static void forward_output(void) {
    char block[4096];
    for (ssize_t count; (count = read(guard.output[0], block, sizeof block)) > 0;) {
        for (ssize_t i = 0; i < count; i++)
            if (block[i] != '\n' && (block[i] < ' ' || block[i] > '~'))
                block[i] = '?';
        file_write_all(STDERR_FILENO, block, (size_t)count);
    }
}

static void restore_descriptors(void) {
    guard.active = false;
    dup2(guard.screen, STDOUT_FILENO);
    dup2(guard.errors, STDERR_FILENO);
}

/* Safe in a signal handler. */
static void rescue_terminal(void) {
    if (!guard.active)
        return;
    file_write_all(guard.screen, guard.reset_sequences, strlen(guard.reset_sequences));
    tcsetattr(guard.screen, TCSANOW, &guard.modes);
    restore_descriptors();
    forward_output();
}

static void on_fatal_signal(int number) {
    rescue_terminal();
    sigaction(number, &guard.before[number], NULL);
    raise(number);
}

static void on_noted_signal(int number) {
    int saved = errno;
    char byte = (char)number;
    file_write_all(guard.signals[1], &byte, 1);
    errno = saved;
}

static void take_signals(const int *numbers, size_t count, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], &action, &guard.before[numbers[i]]);
}

static void return_signals(const int *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], &guard.before[numbers[i]], NULL);
}

/* The pipes are never closed, because the device process may be writing to them. Neither blocks:
 * text that nobody reads in time is dropped. */
static bool prepare(void) {
    static char spare_stack[1 << 16]; /* for the handler of a stack overflow */
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    guard.screen = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    guard.errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    setvbuf(stdout, NULL, _IOLBF, 0);
    return guard.screen >= 0 && pipe2(guard.output, O_CLOEXEC | O_NONBLOCK) == 0 &&
           pipe2(guard.signals, O_CLOEXEC | O_NONBLOCK) == 0 && atexit(rescue_terminal) == 0;
}

int terminal_guard_start(struct error *error) {
    if (!prepare() || tcgetattr(guard.screen, &guard.modes) != 0) {
        error_set(error, "cannot use the terminal: %s", strerror(errno));
        return -1;
    }
    fflush(NULL);
    dup2(guard.output[1], STDOUT_FILENO);
    dup2(guard.output[1], STDERR_FILENO);
    guard.active = true;
    take_signals(noted_signals, COUNT_OF(noted_signals), on_noted_signal);
    take_signals(fatal_signals, COUNT_OF(fatal_signals), on_fatal_signal);
    return guard.screen;
}

void terminal_guard_set_reset(const char *sequences) {
    TEXT_COPY(guard.reset_sequences, sequences);
}

void terminal_guard_stop(void) {
    fflush(stdout);
    clearerr(stdout);
    restore_descriptors();
    return_signals(noted_signals, COUNT_OF(noted_signals));
    return_signals(fatal_signals, COUNT_OF(fatal_signals));
}

void terminal_guard_pause(void) {
    struct sigaction ours;
    sigaction(SIGTSTP, &guard.before[SIGTSTP], &ours);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
    kill(0, SIGCONT); /* the device process too, if only this one was continued */
}

int terminal_guard_signal_fd(void) {
    return guard.signals[0];
}

int terminal_guard_next_signal(void) {
    unsigned char number;
    return read(guard.signals[0], &number, 1) == 1 ? number : 0;
}

int terminal_guard_output_fd(void) {
    return guard.output[0];
}

const char *terminal_guard_read_output(void) {
    static char block[1 << 14];
    ssize_t count = read(guard.output[0], block, sizeof block - 1);
    for (ssize_t i = 0; i < count; i++)
        if (!block[i])
            block[i] = '?';
    block[GREATER(count, 0)] = '\0';
    return block;
}
