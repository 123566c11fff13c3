#include "cli/printing/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/arguments/piped_input.h"

static int data_fd = STDOUT_FILENO;
static struct strbuf held;
static int write_errno;
static bool progress_shown;
static atomic_int caught_signal;
static sighandler_t inherited_pipe, inherited_size;

void output_start(void) {
    /* Otherwise the results file could become descriptor 1 or 2. Writing to these still fails. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            break;
    inherited_pipe = signal(SIGPIPE, SIG_IGN);
    inherited_size = signal(SIGXFSZ, SIG_IGN);
}

void output_hand_over(void) {
    signal(SIGPIPE, inherited_pipe);
    signal(SIGXFSZ, inherited_size);
}

int output_finish(int status) {
    output_flush();
    int ending = caught_signal ? caught_signal : write_errno == EPIPE ? SIGPIPE : 0;
    if (ending) {
        signal(ending, SIG_DFL);
        raise(ending);
        return 128 + ending;
    }
    if (write_errno)
        output_notice("standard output: %s", strerror(write_errno));
    return write_errno ? EXIT_BAD_USE : status;
}

void output_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED_PTR char *text = xvasprintf(format, arguments);
    va_end(arguments);
    strbuf_add(&held, text);
}

bool output_flush(void) {
    output_progress(NULL);
    for (size_t done = 0; done < held.length && !output_must_stop();) {
        ssize_t written = write(data_fd, held.data + done, held.length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){data_fd, POLLOUT}, 1, -1);
        else if (errno != EINTR)
            write_errno = errno;
    }
    strbuf_free(&held);
    return !output_must_stop();
}

bool output_deliver(const char *path, const char *text, struct error *error) {
    if (path)
        return file_replace(path, text, strlen(text), error);
    output_printf("%s", text);
    return true;
}

void output_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED_PTR char *text = xvasprintf(format, arguments);
    va_end(arguments);

    SCOPED(strbuf) named = {0}, line = {0};
    piped_input_add_with_names(&named, text);
    text_add_lines(&line, strbuf_text(&named), " ");
    output_flush();
    fprintf(stderr, "kernrank: %s\n", strbuf_text(&line));
}

void output_notices(const struct strings *lines) {
    for (size_t i = 0; i < lines->count; i++)
        output_notice("%s", lines->items[i]);
}

int output_fail(const struct error *error) {
    output_notice("%s", error->text);
    return EXIT_BAD_USE;
}

void output_progress(const char *line) {
    const char *terminal = getenv("TERM");
    if (line ? !isatty(STDERR_FILENO) || (terminal && !strcmp(terminal, "dumb")) : !progress_shown)
        return;
    struct winsize window = {0};
    char cut[256];
    size_t width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    text_copy(cut, width < sizeof cut ? width : sizeof cut, line ? line : "");
    fprintf(stderr, "\r%s\033[K", cut);
    progress_shown = line != NULL;
}

void output_divert(void) {
    int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (copy < 0)
        return;
    data_fd = copy;
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void note_signal(int number) {
    caught_signal = number;
}

void output_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND}, before;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) /* nohup and background jobs ignore some */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

bool output_must_stop(void) {
    return caught_signal || write_errno;
}
