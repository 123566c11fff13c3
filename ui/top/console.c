#include "ui/top/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"

#define COPY_SUFFIX ".log"
enum { MOST_LAST_READS = 64 }; /* a process that outlives the command may never stop writing */

static bool read_block(struct console *console) {
    char block[1 << 14];
    ssize_t count = read(console->ours, block, sizeof block);
    if (count <= 0)
        return false;
    int cause =
        console->copy_errno || file_write_all(console->copy, block, (size_t)count) ? 0 : errno;
    console->copy_errno = cause ? cause : console->copy_errno;
    pthread_mutex_lock(&console->lock);
    output_lines_add(&console->lines, block, (size_t)count);
    pthread_mutex_unlock(&console->lock);
    eventfd_write(console->news, 1);
    return true;
}

static void *read_until_stopped(void *argument) {
    struct console *console = argument;
    struct pollfd sources[] = {{console->stop, POLLIN}, {console->ours, POLLIN}};
    while (!sources[0].revents && !(sources[1].revents & ~POLLIN)) {
        poll(sources, COUNT_OF(sources), -1);
        read_block(console);
    }
    for (int i = 0; i < MOST_LAST_READS && read_block(console); i++)
        continue;
    return NULL;
}

/* Our copy of the command's end stays open, so that reading never meets a hang-up. */
static bool open_terminal(struct console *console) {
    char name[64];
    struct winsize size;
    console->ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (console->ours < 0 || grantpt(console->ours) != 0 || unlockpt(console->ours) != 0 ||
        ptsname_r(console->ours, name, sizeof name) != 0)
        return false;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        console_resize(console, size.ws_col, size.ws_row);
    return (console->terminal = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) >= 0;
}

bool console_open(struct console *console, struct error *error) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder == '/' ? folder : "/tmp";
    *console =
        (struct console){-1,
                         eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                         PTHREAD_MUTEX_INITIALIZER,
                         .copy_path = xasprintf("%s/kernrank-output-XXXXXX" COPY_SUFFIX, folder),
                         .ours = -1,
                         .stop = eventfd(0, EFD_CLOEXEC)};
    if ((console->copy = mkostemps(console->copy_path, strlen(COPY_SUFFIX), O_CLOEXEC)) < 0)
        return error_set(error, "cannot make a file in %s: %s", folder, strerror(errno));
    if (console->news < 0 || console->stop < 0 || !open_terminal(console))
        return error_from_errno(error, "cannot make a terminal for the command");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&console->reader, NULL, read_until_stopped, console);
    console->is_reading = !errno || error_from_errno(error, "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return console->is_reading;
}

/* The pane has a margin on either side. */
void console_resize(const struct console *console, int width, int height) {
    struct winsize size = {(unsigned short)height, (unsigned short)(width > 2 ? width - 2 : width)};
    ioctl(console->ours, TIOCSWINSZ, &size);
}

bool console_type(const struct console *console, const char *text) {
    return file_write_all(console->ours, text, strlen(text));
}

void console_stop(struct console *console) {
    if (!console->is_reading)
        return;
    eventfd_write(console->stop, 1);
    pthread_join(console->reader, NULL);
    console->is_reading = false;
}

void console_close(struct console *console, bool keeps_copy) {
    console_stop(console);
    if (console->copy >= 0 && !keeps_copy)
        unlink(console->copy_path);
    const int descriptors[] = {console->terminal, console->news, console->ours, console->copy,
                               console->stop};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    output_lines_free(&console->lines);
    free(console->copy_path);
}
