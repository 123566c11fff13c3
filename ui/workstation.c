/* Starting, the main loop, restarting after a lost device, and ending. */
#include "ui/workstation.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "engine/recovery.h"
#include "ui/draw/draw.h"
#include "ui/files/carryover.h"
#include "ui/files/opening.h"
#include "ui/input/events.h"
#include "ui/input/form.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/own_kernels.h"
#include "ui/screen/terminal.h"
#include "ui/screen/terminal_guard.h"

#define READING_GAP_S 1.0
#define STOP_PATIENCE_S 2.0
enum { MAX_KEYS_PER_FRAME = 64 };

struct session {
    const struct workstation_start *start;
    struct state state;
    struct canvas frame;
    double reading_s;  /* when the sensors may be asked again */
    bool keys_waiting; /* in curses, where poll cannot see them */
    int fatal_signal;
};

static bool open_output(struct state *state, const char *path, enum journal_mode mode,
                        struct error *error) {
    state->jobs.journal = journal_open(path, mode, &state->live.board, error);
    return state->jobs.journal != NULL;
}

static bool load_after_restart(struct session *session, const char *journal, struct error *error) {
    struct state *state = &session->state;
    char *carryover = carryover_path(journal);
    bool ok = session->start->output_path ? open_output(state, journal, JOURNAL_RESUME, error)
                                          : journal_load(journal, &state->live.board, NULL, error);
    ranking_store_index(&state->live);
    ok = ok && carryover_read(state, carryover, error);
    if (ok)
        unlink(carryover);
    if (ok && !session->start->output_path)
        unlink(journal);
    free(carryover);
    return ok;
}

static bool load_input(struct state *state, const struct workstation_start *start,
                       struct error *error) {
    if (start->profile_path)
        return opening_load_profile(state, start->profile_path, error);
    if (start->results_paths.count)
        return opening_load_results(state, &start->results_paths, error);
    if (!start->spec) {
        form_load_example(state);
        return true;
    }
    struct profile profile = {0};
    profile_insert(&profile, 0, start->spec);
    if (!document_adopt(&state->document, &profile, NULL, error))
        return false;
    if (state->document.entries.count > 1)
        state_show(state, VIEW_PLOT);
    return true;
}

static bool load(struct session *session, struct error *error) {
    const struct workstation_start *start = session->start;
    struct state *state = &session->state;
    if (!load_input(state, start, error))
        return false;
    for (size_t i = 0; i < start->kernel_paths.count; i++)
        if (!own_kernels_add(state, start->kernel_paths.items[i], error))
            return false;
    enum journal_mode mode = start->resume  ? JOURNAL_RESUME
                             : start->force ? JOURNAL_OVERWRITE
                                            : JOURNAL_CREATE;
    if (start->output_path && !open_output(state, start->output_path, mode, error))
        return false;
    ranking_store_index(&state->live);
    if (start->spec || start->profile_path)
        jobs_run_all(state, false);
    else if (!start->results_paths.count)
        jobs_start_example(state);
    return true;
}

/* Without -o the board is written out only now, so that no file grows while the user works. */
static char *write_temporary_journal(struct state *state, struct error *error) {
    struct ranking_list rankings = {0};
    const struct ranking_list *all = &state->live.board.rankings;
    const struct ranking *crashed = state->jobs.culprit;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i] == crashed || !ranking_store_is_outdated(&state->live, all->items[i]))
            VEC_PUSH(&rankings, all->items[i]);
    char *path = recovery_temporary_journal(error);
    if (path && !journal_save(path, &rankings, error)) {
        unlink(path);
        free(path);
        path = NULL;
    }
    VEC_FREE(&rankings);
    return path;
}

/* Returns only if the restart fails. The user can then still look at everything and save it. */
static bool restart(struct session *session, struct error *error) {
    struct state *state = &session->state;
    const char *output = session->start->output_path;
    struct error why;
    bool ok = true;
    jobs_note_loss(state);
    prompt_save_history(&state->prompt);
    char *journal = output ? xstrdup(output) : write_temporary_journal(state, &why);
    char *carryover = journal ? carryover_path(journal) : NULL;
    if (carryover && carryover_write(state, carryover, &why)) {
        terminal_close();
        recovery_restart(session->start->argv, journal, state->progress, &why);
        unlink(carryover);
        ok = terminal_open(error);
    }
    if (journal && !output)
        unlink(journal);
    state->jobs.stranded = true;
    state_notify(state, STYLE_BAD, "The device is lost (%s). Save your work and start again.",
                 why.text);
    free(carryover);
    free(journal);
    return ok;
}

static void take_signals(struct session *session) {
    for (int number; (number = terminal_guard_next_signal());) {
        if (number == SIGTSTP)
            session->state.suspending = true;
        else if (number == SIGCONT)
            session->state.repainting = true;
        else if (number != SIGWINCH)
            session->fatal_signal = number;
    }
}

static void take_output(struct state *state) {
    struct strbuf text = {0};
    terminal_guard_read_output(&text);
    state_log(state, strbuf_text(&text));
    strbuf_free(&text);
}

static void take_keys(struct session *session) {
    struct state *state = &session->state;
    struct key key;
    int count = 0;
    for (; count < MAX_KEYS_PER_FRAME && !state->quitting && terminal_read_key(&key); count++)
        events_take_key(state, &key, &session->frame);
    session->keys_waiting = count == MAX_KEYS_PER_FRAME;
}

/* The sensors are read while something happens, so that an idle workstation sleeps. */
static void ask_sensors(struct session *session) {
    if (!session->state.sensor_thread || clock_now_s() < session->reading_s)
        return;
    sensor_thread_request(session->state.sensor_thread);
    session->reading_s = clock_now_s() + READING_GAP_S;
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
                                      [KERNELS] = {kernel_watch_fd(&state->kernels), POLLIN},
                                      [SENSORS] = {sensor_thread_fd(state->sensor_thread), POLLIN}};
    int wait_ms = isinf(wait_s) ? -1 : (int)ceil(fmax(wait_s, 0) * 1e3);
    poll(sources, SOURCES, session->keys_waiting ? 0 : wait_ms);
    if (sources[KEYS].revents & ~POLLIN)
        session->fatal_signal = SIGHUP;
    if (sources[SIGNALS].revents)
        take_signals(session);
    if (sources[OUTPUT].revents)
        take_output(state);
    bool saved = sources[KERNELS].revents && kernel_watch_read(&state->kernels);
    if (saved)
        own_kernels_note_save(state);
    bool typed = sources[KEYS].revents || session->keys_waiting;
    if (typed)
        take_keys(session);
    bool worked = jobs_tick(state, sources[WORKER].revents != 0);
    if (typed || worked)
        ask_sensors(session);
    bool sensed = sensor_thread_collect(state->sensor_thread, &state->readings);
    return typed || worked || saved || sensed || sources[SIGNALS].revents ||
           sources[OUTPUT].revents;
}

static void show(struct session *session) {
    struct state *state = &session->state;
    if (state->suspending) {
        struct problems remaining = jobs_pause(state);
        terminal_suspend();
        jobs_resume(state, &remaining);
    }
    if (state->repainting)
        terminal_invalidate();
    state->suspending = state->repainting = false;
    terminal_begin_frame(&session->frame);
    state->form.roomy = layout_is_roomy(session->frame.width, session->frame.height);
    events_sync_view(state);
    draw_frame(state, &session->frame);
    terminal_show(&session->frame);
}

static bool serve(struct session *session, struct error *error) {
    struct state *state = &session->state;
    for (bool changed = true; !state->quitting && !session->fatal_signal;) {
        if (state->jobs.status.lost && !state->jobs.stranded && !restart(session, error))
            return false;
        if (changed)
            show(session);
        changed = wait_and_handle(session);
    }
    sigset_t all; /* a hangup comes more than once, and must not cut the ending short */
    sigfillset(&all);
    if (session->fatal_signal)
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    terminal_close();
    return true;
}

/* A signal leaves no time to ask about unsaved edits. */
static void die_of_signal(struct state *state, int number) {
    struct document *document = &state->document;
    struct strings kernels = kernel_watch_paths(&state->kernels);
    char *folder = document_has_unsaved_edits(document)
                       ? file_user_folder("XDG_STATE_HOME", ".local/state")
                       : NULL;
    char *path = folder ? xasprintf("%s/unsaved-%ld.profile", folder, (long)getpid()) : NULL;
    struct error ignored;
    if (path && document_save(document, path, &kernels, &ignored))
        fprintf(stderr, "kernrank: the unsaved profile is in %s\n", path);
    free(path);
    free(folder);
    strings_free(&kernels);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

bool workstation_run(const struct workstation_start *start, struct error *error) {
    struct session session = {start};
    struct state *state = &session.state;
    state_init(state, &start->settings);
    state->jobs.debug_folder = start->debug_folder;
    const char *journal = recovery_journal();
    bool open = terminal_open(error);
    bool loaded =
        open && (journal ? load_after_restart(&session, journal, error) : load(&session, error));
    if (open && !loaded)
        terminal_close();
    bool ok = loaded && serve(&session, error);
    prompt_save_history(&state->prompt);
    if (session.fatal_signal)
        die_of_signal(state, session.fatal_signal);
    struct worker *worker = state->jobs.worker;
    if (worker && (state->jobs.stranded || !worker_stop(worker, STOP_PATIENCE_S))) {
        fflush(NULL);
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    journal_close(state->jobs.journal);
    state_free(state);
    canvas_free(&session.frame);
    return ok;
}
