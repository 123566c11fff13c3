/* Starting, the main loop, and ending. */
#include "ui/workstation.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "ui/draw/draw.h"
#include "ui/files/opening.h"
#include "ui/files/unsaved.h"
#include "ui/input/events.h"
#include "ui/input/form.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/own_kernels.h"
#include "ui/screen/terminal.h"
#include "ui/screen/terminal_guard.h"

struct session {
    struct state state;
    struct canvas frame;
    bool keys_waiting; /* in curses, where poll cannot see them */
    int fatal_signal;
};

static bool load_input(struct state *state, const struct workstation_start *start,
                       struct error *error) {
    if (start->profile_path)
        return opening_load_file(state, start->profile_path, &start->import, error);
    if (start->problems)
        return opening_load_problems(state, start->problems, error);
    if (start->results_paths.count)
        return opening_load_results(state, &start->results_paths, error);
    if (!start->spec) {
        form_load_example(state);
        return true;
    }
    struct profile profile = {0};
    VEC_PUSH(&profile, profile_line_new(start->spec, ""));
    if (!document_adopt(&state->document, &profile, NULL, error))
        return false;
    if (state->document.entries.count > 1)
        state_show(state, VIEW_PLOT);
    return true;
}

static bool load(struct state *state, const struct workstation_start *start, struct error *error) {
    if (!load_input(state, start, error))
        return false;
    for (size_t i = 0; i < start->kernel_paths.count; i++)
        if (!own_kernels_add(state, start->kernel_paths.items[i], error))
            return false;
    enum journal_mode mode = start->resume  ? JOURNAL_RESUME
                             : start->force ? JOURNAL_OVERWRITE
                                            : JOURNAL_CREATE;
    if (start->output_path &&
        !(state->jobs.journal = journal_open(start->output_path, mode, &state->live.board, error)))
        return false;
    if (!(state->jobs.worker = worker_start(state->jobs.journal, error)))
        return false;
    ranking_store_index(&state->live);
    if (start->spec || start->profile_path || start->problems)
        jobs_run_all(state, false);
    else if (!start->results_paths.count)
        jobs_start_example(state);
    return true;
}

static void take_signals(struct session *session) {
    for (int number; (number = terminal_guard_next_signal());) {
        if (number == SIGTSTP)
            jobs_suspend(&session->state);
        else if (number == SIGCONT)
            terminal_invalidate();
        else if (number != SIGWINCH)
            session->fatal_signal = number;
    }
}

static void take_keys(struct session *session) {
    struct state *state = &session->state;
    struct key key;
    int count = 0;
    for (; count < MAX_KEYS_PER_FRAME && !state->quitting && terminal_read_key(&key); count++)
        events_take_key(state, &key, &session->frame);
    session->keys_waiting = count == MAX_KEYS_PER_FRAME;
}

/* Waits for something to happen, and says whether the screen may have to change. */
static bool wait_and_handle(struct session *session) {
    enum { KEYS, SIGNALS, OUTPUT, WORKER, KERNELS, SENSORS, SOURCES };
    struct state *state = &session->state;
    double now_s = clock_now_s(), wait_s = jobs_deadline_s(state, now_s) - now_s;
    struct pollfd sources[SOURCES] = {[KEYS] = {STDIN_FILENO, POLLIN},
                                      [SIGNALS] = {terminal_guard_signal_fd(), POLLIN},
                                      [OUTPUT] = {terminal_guard_output_fd(), POLLIN},
                                      [WORKER] = {jobs_fd(state, now_s), POLLIN},
                                      [KERNELS] = {state->kernels_fd, POLLIN},
                                      [SENSORS] = {state->sensors.socket, POLLIN}};
    int wait_ms = isinf(wait_s) ? -1 : (int)ceil(fmax(wait_s, 0) * 1e3);
    poll(sources, SOURCES, session->keys_waiting ? 0 : wait_ms);
    if (sources[KEYS].revents & ~POLLIN)
        session->fatal_signal = SIGHUP;
    if (sources[SIGNALS].revents)
        take_signals(session);
    if (sources[OUTPUT].revents)
        state_log(state, terminal_guard_read_output());
    bool saved = sources[KERNELS].revents && own_kernels_follow_saves(state);
    bool typed = sources[KEYS].revents || session->keys_waiting;
    if (typed)
        take_keys(session);
    bool worked = jobs_tick(state, sources[WORKER].revents != 0);
    /* The sensors are read while something happens, so that an idle workstation sleeps. */
    if (typed || worked)
        sensor_thread_request(&state->sensors);
    if (sources[SENSORS].revents)
        sensor_thread_collect(&state->sensors);
    return typed || worked || saved || sources[SENSORS].revents || sources[SIGNALS].revents ||
           sources[OUTPUT].revents;
}

static void serve(struct session *session) {
    struct state *state = &session->state;
    unsaved_mention_rescued(state);
    for (bool changed = true; !state->quitting && !session->fatal_signal;) {
        if (changed) {
            terminal_begin_frame(&session->frame);
            state->form.roomy = draw_is_roomy(&session->frame);
            events_sync_view(state);
            draw_frame(state, &session->frame);
            terminal_show(&session->frame);
        }
        changed = wait_and_handle(session);
    }
}

static void die_of_signal(struct state *state, int number) {
    sigset_t blocked; /* a hangup comes more than once, and must not cut the ending short */
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    terminal_close();
    prompt_save_history(&state->prompt);
    unsaved_rescue(state);
    signal(number, SIG_DFL);
    sigdelset(&blocked, number);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    raise(number);
}

static bool run_session(struct session *session, const struct workstation_start *start,
                        struct error *error) {
    struct state *state = &session->state;
    state_init(state, &start->settings);
    state->jobs.debug_folder = start->debug_folder;
    state->from_top = start->from_top;
    bool ok = load(state, start, error);
    if (ok)
        serve(session);
    return ok;
}

static void end_session(struct session *session) {
    struct state *state = &session->state;
    prompt_save_history(&state->prompt);
    worker_stop(state->jobs.worker);
    journal_close(state->jobs.journal);
    state_free(state);
    canvas_free(&session->frame);
}

bool workstation_run(const struct workstation_start *start, struct error *error) {
    if (!terminal_open(error))
        return false;
    struct session session = {0};
    bool ok = run_session(&session, start, error);
    if (session.fatal_signal)
        die_of_signal(&session.state, session.fatal_signal);
    terminal_close();
    end_session(&session);
    return ok;
}

bool workstation_visit(const struct workstation_start *start, struct strings *results_paths,
                       int *ending_signal, struct error *error) {
    /* poll cannot see clicks that were read together with the one that led here. */
    struct session session = {.keys_waiting = true};
    bool ok = run_session(&session, start, error);
    for (size_t i = 0; i < session.state.saved_files.count; i++)
        strings_add_new(results_paths, session.state.saved_files.items[i].path);
    if ((*ending_signal = session.fatal_signal))
        unsaved_rescue(&session.state);
    end_session(&session);
    return ok;
}
