/* The main loop. */
#include "ui/top/screen.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "ui/screen/terminal_guard.h"
#include "ui/top/actions.h"
#include "ui/top/command.h"
#include "ui/top/draw.h"

#define UPDATE_GAP_S 0.5
#define ENDING_GAP_S 0.05 /* once the command has been told to end */

struct top_loop {
    struct top top;
    struct canvas frame;
    double updated_s;
    bool keys_waiting; /* in curses, where poll cannot see them */
    bool is_hung_up;
};

static bool is_over(const struct top *top) {
    return top->is_quitting && !top->is_running;
}

static void take_signals(struct top_loop *loop) {
    for (int number; (number = terminal_guard_next_signal());) {
        if (number == SIGTSTP)
            top_take_key(&loop->top, &(struct key){"Ctrl-Z"}, &loop->frame);
        else if (number == SIGCONT)
            terminal_invalidate();
        else if (number != SIGWINCH)
            top_command_pass_signal(&loop->top, number);
    }
}

static void take_keys(struct top_loop *loop) {
    struct key key;
    int count = 0;
    for (; count < MAX_KEYS_PER_FRAME && !is_over(&loop->top) && terminal_read_key(&key); count++)
        top_take_key(&loop->top, &key, &loop->frame);
    loop->keys_waiting = count == MAX_KEYS_PER_FRAME;
}

/* While the command runs, its output is painted with the next update or key. */
static void wait_and_handle(struct top_loop *loop) {
    enum { KEYS, SIGNALS, OUTPUT, SOURCES };
    struct top *top = &loop->top;
    const struct console *console = top->start.console;
    struct pollfd sources[SOURCES] = {
        [KEYS] = {loop->is_hung_up ? -1 : STDIN_FILENO, POLLIN},
        [SIGNALS] = {terminal_guard_signal_fd(), POLLIN},
        [OUTPUT] = {console && !top->is_running ? console->news : -1, POLLIN}};
    double due_s = loop->updated_s + (top->is_quitting ? ENDING_GAP_S : UPDATE_GAP_S);
    int wait_ms = top->is_running ? (int)ceil(fmax(due_s - clock_now_s(), 0) * 1e3) : -1;
    poll(sources, SOURCES, loop->keys_waiting ? 0 : wait_ms);
    if (sources[SIGNALS].revents)
        take_signals(loop);
    if (sources[OUTPUT].revents)
        eventfd_read(sources[OUTPUT].fd, &(eventfd_t){0});
    if (sources[KEYS].revents & ~POLLIN) {
        loop->is_hung_up = true;
        loop->keys_waiting = false;
        top_command_pass_signal(top, SIGHUP);
    } else if (sources[KEYS].revents || loop->keys_waiting) {
        take_keys(loop);
    }
    if (clock_now_s() >= due_s) {
        top_command_follow(top);
        loop->updated_s = clock_now_s();
    }
}

static void paint(struct top_loop *loop) {
    const struct console *console = loop->top.start.console;
    terminal_begin_frame(&loop->frame);
    if (console)
        console_resize(console, loop->frame.width, loop->frame.height);
    top_draw_frame(&loop->top, &loop->frame);
    terminal_show(&loop->frame);
}

struct top_end top_screen_serve(const struct top_start *start) {
    struct top_loop loop = {{*start,
                             {start->trace, start->grouping, TOP_TOTAL},
                             .saved_path = xstrdup_or_null(start->path),
                             .is_running = start->pid > 0}};
    top_table_refresh(&loop.top.table);
    while (!is_over(&loop.top)) {
        if (!loop.is_hung_up)
            paint(&loop);
        wait_and_handle(&loop);
    }
    top_free(&loop.top);
    canvas_free(&loop.frame);
    return loop.top.end;
}
