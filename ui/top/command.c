#include "ui/top/command.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "top/tracing.h"
#include "ui/screen/canvas.h"
#include "ui/top/saving.h"

static void end_pause(struct top *top, int number) {
    if (top->paused.count)
        tracing_pause(top->start.tracing, false);
    processes_release(&top->paused, number);
}

void top_command_follow(struct top *top) {
    if (!top->is_running)
        return;
    top->is_running = waitpid(top->start.pid, &top->end.wait_status, WNOHANG) == 0;
    top->is_frozen &= top->is_running;
    if (top->is_frozen)
        return;
    tracing_update(top->start.tracing, !top->is_running);
    top_table_refresh(&top->table);
    if (top->is_running)
        return;
    end_pause(top, SIGCONT);
    *top->notice = '\0';
    if (top->mode == TOP_MODE_QUESTION && top->accept == top_command_end)
        top_ask(top, top_command_end, "The command has ended. Quit?");
    top->end.is_saved = top->start.path && top_save_trace(top, top->start.path);
}

static bool check_running(struct top *top) {
    if (!top->is_running)
        top_notify(top, STYLE_PLAIN, "No command is running.");
    return top->is_running;
}

void top_command_reset(struct top *top) {
    top_command_follow(top); /* a command that has just ended keeps its trace */
    if (!check_running(top))
        return;
    tracing_reset(top->start.tracing);
    top->was_reset = true;
    top->is_frozen = false;
    top_command_follow(top);
}

void top_command_pause(struct top *top, bool is_paused) {
    if (!is_paused) {
        end_pause(top, SIGCONT);
    } else if (top->is_running && !top->paused.count) {
        processes_stop(top->start.pid, &top->paused);
        tracing_pause(top->start.tracing, true);
    }
}

/* `target` as for kill. */
static void send_ending(struct top *top, pid_t target, int number) {
    if (!top->is_running)
        return;
    top->last_signal = number;
    if (number == SIGKILL)
        top_command_pause(top, true); /* which finds all its processes */
    kill(target, number);
    end_pause(top, number == SIGKILL ? SIGKILL : SIGCONT);
}

void top_command_interrupt(struct top *top) {
    send_ending(top, -top->start.pid, SIGINT);
    top_notify(top, STYLE_PLAIN, "The command was interrupted. If it goes on, q ends it.");
}

void top_command_end(struct top *top) {
    top->is_quitting = true;
    send_ending(top, -top->start.pid,
                !top->last_signal            ? SIGINT
                : top->last_signal == SIGINT ? SIGTERM
                                             : SIGKILL);
}

void top_command_pass_signal(struct top *top, int number) {
    if (top->is_running && (number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM)) {
        kill(top->start.pid, number);
        return;
    }
    if (number != SIGHUP || top->end.signal != SIGHUP) /* one hang-up comes in several ways */
        send_ending(top, number == SIGHUP ? -top->start.pid : top->start.pid, number);
    top->end.signal = number;
    top->is_quitting = true;
}

static void send_input(struct top *top) {
    SCOPED_PTR char *line = xasprintf("%s\n", top->editor.text);
    if (!console_type(top->start.console, line))
        top_notify(top, STYLE_BAD, "The command took no input: %s.", strerror(errno));
}

void top_command_offer_input(struct top *top) {
    if (check_running(top))
        top_prompt(top, "Input for the command: ", "", send_input);
}
