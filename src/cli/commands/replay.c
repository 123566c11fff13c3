/* kernrank replay: verifies the saved winners and races them against today's default. */
#include <math.h>

#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/running/runner.h"
#include "cli/running/schedule.h"
#include "cli/running/shares.h"
#include "results/columns.h"
#include "results/replay.h"

#define UNTUNED "untuned" /* the verdict of a problem that was saved without a winner */

static const struct listing_column listing[] = {
    {"verdict", "verdict", -15},
    {"saved_us", "saved", 10, LISTING_TIME},
    {"time_us", "today", 10, LISTING_TIME},
    {"baseline_us", "default", 10, LISTING_TIME},
    {"speedup", "speed-up", 8, LISTING_RATIO},
    {"problem", "problem"},
    {"name"},
    {"count"},
    {"device"},
    {"candidate"},
    {"status"},
    {"saved_speedup"},
    {"overtaken"},
    {"reason"},
    {"changes"},
    {"retuned_candidate"},
    {"retuned_us"},
    {0},
};

struct replay_state {
    size_t verdicts[REPLAY_VERDICT_COUNT], untuned, retuned;
    bool found_fault;
    const char *own_baseline; /* if some problem's is not a library's */
    struct strings warnings;  /* given so far, so that they are not repeated for each problem */
};

static void note_baseline(struct replay_state *state, struct baseline_words baseline) {
    if (baseline.is_ours)
        state->own_baseline = baseline.name;
}

static void warn_of_conditions(struct replay_state *state, const struct ranking *saved,
                               const struct ranking *today) {
    size_t given = state->warnings.count;
    compare_warnings(saved->conditions, today->conditions, &state->warnings);
    for (size_t i = given; i < state->warnings.count; i++)
        output_notice("warning: %s; only the lead over the default is judged",
                      state->warnings.items[i]);
}

/* `today` is NULL for a problem without a saved winner. */
static json_t *replay_to_json(enum format format, const struct ranking *saved,
                              const struct ranking *today, const struct replay *replay) {
    const double unknown = (double)NAN;
    const struct row *was = ranking_best(saved), *row = replay->row;
    const struct row *baseline = today ? ranking_baseline(today) : NULL;
    SCOPED(strings) changes = {0};
    if (today)
        compare_changes(saved->conditions, today->conditions, &changes);
    json_t *object = listing_object_for(format, &saved->problem);
    listing_set_text(object, "device", (today ? today : saved)->conditions->device.name);
    listing_set_text(object, "candidate", was ? was->candidate : NULL);
    listing_set_text(object, "verdict",
                     today ? choice_name(replay_verdict_choices, (int)replay->verdict) : UNTUNED);
    json_object_set_new(object, "rank", row && row->rank ? json_integer(row->rank) : json_null());
    listing_set_text(object, "status",
                     choice_name(status_choices, row ? row->status : STATUS_UNSUPPORTED));
    listing_set_real(object, "time_us", row && row_is_timed(row) ? row->time_us : unknown);
    listing_set_real(object, "busy_us", row && row_is_timed(row) ? row->busy_us : unknown);
    listing_set_real(object, "speedup", row ? row->speedup : unknown);
    listing_set_real(object, "error", row ? row->error : unknown);
    listing_set_real(object, "saved_us", was ? was->time_us : unknown);
    listing_set_real(object, "saved_speedup", was ? was->speedup : unknown);
    listing_set_real(object, "baseline_us", baseline ? baseline->time_us : unknown);
    json_object_set_new(object, "overtaken", json_boolean(replay->overtaken));
    listing_set_text(object, "reason", today ? replay->reason : "the results hold no winner");
    listing_set_texts(object, "changes", &changes);
    listing_set_text(object, "retuned_candidate", NULL);
    listing_set_real(object, "retuned_us", unknown);
    return object;
}

/* In a table the rest of a line's story follows it, indented; in Markdown it has a row. */
static void print_aside(enum format format, const char *label, const char *text) {
    if (!text)
        return;
    SCOPED(strbuf) cell = {0};
    listing_add_text(format, text, &cell);
    if (format == FORMAT_TABLE)
        listing_print_note(format, "    %s%s", label, text);
    else
        output_printf("| | | | | | %s%s |\n", label, strbuf_text(&cell));
}

static void print_problem(enum format format, json_t *object) {
    listing_print_row(format, listing, json_incref(object));
    if (format_is_for_people(format)) {
        const json_t *changes = json_object_get(object, "changes");
        const char *winner = json_string_value(json_object_get(object, "retuned_candidate"));
        SCOPED_PTR char *retuned =
            xasprintf("%s, %s", winner ? winner : "",
                      time_label(json_number_value(json_object_get(object, "retuned_us"))).text);
        print_aside(format, "winner: ", json_string_value(json_object_get(object, "candidate")));
        print_aside(format, "", json_string_value(json_object_get(object, "reason")));
        for (size_t i = 0; i < json_array_size(changes); i++)
            print_aside(format, "changed: ", json_string_value(json_array_get(changes, i)));
        print_aside(format, "tuned again: ", winner ? retuned : NULL);
    }
}

/* Whether a ranking holds more than a race of `candidate` against the baselines. */
static bool was_searched(const struct ranking *ranking, const char *candidate) {
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (!row->baseline && (!candidate || strcmp(row->candidate, candidate) != 0))
            return true;
    }
    return false;
}

/* Races the saved winner, alone or at the head of a new search, unless --resume finds it done. */
static const struct ranking *race(struct runner *runner, const struct ranking *saved, bool search,
                                  double budget_s) {
    const struct row *was = ranking_best(saved);
    struct job model = {runner_saved_settings(runner->options, saved->conditions)};
    struct task task = {saved->problem, budget_s, .only = !search};
    model.settings.advice &= search;
    const struct ranking *ranking = runner_finished(runner, &model.settings, &saved->problem);
    if (ranking && search && !was_searched(ranking, was ? was->candidate : NULL))
        ranking = NULL;
    if (ranking || runner->failure)
        return ranking;
    if (was)
        strings_add(&task.candidates, was->candidate);
    return runner_race(runner, &model, task);
}

static bool replay_one(struct runner *runner, struct replay_state *state,
                       const struct ranking *saved, double budget_s) {
    const struct options *options = runner->options;
    enum format format = options->format;
    const struct ranking *today = ranking_best(saved) ? race(runner, saved, false, budget_s) : NULL;
    struct replay replay = {REPLAY_INVALID};
    if (runner->failure)
        return false;
    if (today) {
        replay = replay_judge(saved, today, options->margin_percent / 100);
        warn_of_conditions(state, saved, today);
        state->verdicts[replay.verdict]++;
    }
    state->untuned += !today;
    note_baseline(state, baseline_of(saved));
    json_auto_t *object = replay_to_json(format, saved, today, &replay);
    free(replay.reason);
    state->found_fault |=
        today && (replay_is_stale(replay.verdict) || replay.verdict == REPLAY_UNJUDGED ||
                  today->summary.builtin_wrong);
    if (options->retune && replay_is_stale(replay.verdict)) {
        const struct ranking *fresh = race(runner, saved, true, budget_s);
        if (!fresh)
            return false;
        const struct row *winner = ranking_best(fresh);
        listing_set_text(object, "retuned_candidate", winner ? winner->candidate : NULL);
        listing_set_real(object, "retuned_us", winner ? winner->time_us : (double)NAN);
        state->found_fault |= run_status_of(fresh, false) != EXIT_DONE;
        state->retuned += winner != NULL;
    }
    if (!runner->position)
        listing_print_header(format, listing);
    print_problem(format, object);
    return runner_advance(runner);
}

static const struct range_table *race_table(struct runner *runner, const struct range_table *saved,
                                            bool search, double budget_s) {
    struct job model = {runner_saved_settings(runner->options, saved->conditions)};
    const char *pinned = saved->pinned ? saved->entries.items[0].row.candidate : NULL;
    struct span_task span = {saved->span,
                             .pin = xstrdup_or_null(pinned && search ? "best" : pinned),
                             .replayed = search ? NULL : saved};
    struct task task = {saved->span.top, budget_s, .ranges = xmemdup(&span, sizeof span)};
    const struct board *board;
    return runner_rank_span(runner, &model, task, &board);
}

static json_t *table_to_json(enum format format, const struct range_table *saved,
                             const struct range_table *today, const struct replay *replay) {
    SCOPED_PTR char *title = span_title(&saved->span);
    SCOPED(strings) changes = {0};
    json_t *object = listing_object_for(format, &saved->span.top);
    compare_changes(saved->conditions, today->conditions, &changes);
    listing_set_text(object, "problem", title);
    listing_set_text(object, "device", today->conditions->device.name);
    listing_set_text(object, "verdict", choice_name(replay_verdict_choices, (int)replay->verdict));
    listing_set_real(object, "speedup", replay_table_speedup(today, saved));
    listing_set_real(object, "saved_speedup", replay_table_speedup(saved, saved));
    json_object_set_new(object, "overtaken", json_boolean(replay->overtaken));
    listing_set_text(object, "reason", replay->reason);
    listing_set_texts(object, "changes", &changes);
    return object;
}

static bool replay_table(struct runner *runner, struct replay_state *state,
                         const struct range_table *saved, double budget_s) {
    const struct options *options = runner->options;
    const struct range_table *today = race_table(runner, saved, false, budget_s);
    if (!today)
        return false;
    struct replay replay = replay_judge_table(saved, today, options->margin_percent / 100);
    json_auto_t *object = table_to_json(options->format, saved, today, &replay);
    free(replay.reason);
    note_baseline(state, baseline_of_table(saved));
    state->verdicts[replay.verdict]++;
    state->found_fault |= replay_is_stale(replay.verdict) || today->builtin_wrong;
    if (options->retune && replay_is_stale(replay.verdict)) {
        state->retuned += race_table(runner, saved, true, budget_s) != NULL;
        if (runner->failure)
            return false;
    }
    if (!runner->position)
        listing_print_header(options->format, listing);
    print_problem(options->format, object);
    return runner_advance(runner);
}

static void print_closing(const struct options *options, const struct replay_state *state) {
    SCOPED(strbuf) counts = {0};
    for (const struct choice *verdict = replay_verdict_choices; verdict->name; verdict++)
        if (verdict->value != REPLAY_UNJUDGED || state->verdicts[REPLAY_UNJUDGED])
            strbuf_printf(&counts, "%s%zu %s", counts.length ? ", " : "",
                          state->verdicts[verdict->value], verdict->name);
    if (state->untuned)
        strbuf_printf(&counts, ", %zu " UNTUNED, state->untuned);
    strbuf_printf(&counts, "; a change must pass %g%%", options->margin_percent);
    if (options->retune)
        strbuf_printf(&counts, "; %zu tuned again", state->retuned);
    else if (state->verdicts[REPLAY_REGRESSED] || state->verdicts[REPLAY_INVALID])
        strbuf_add(&counts, "; --retune -o FILE tunes the stale ones again");
    output_printf("\n");
    if (state->own_baseline)
        listing_print_note(options->format, "where no library takes part, the default is %s",
                           state->own_baseline);
    listing_print_note(options->format, "%s", strbuf_text(&counts));
}

/* Only for its budget. A table gets the time that it took. */
static struct task planned_task(const struct options *options, const struct board *board,
                                size_t at) {
    if (at >= board->rankings.count) {
        const struct range_table *table = board->tables.items[at - board->rankings.count];
        return (struct task){
            table->span.top, fmax(table->wall_s, 1),
            .ranges = xmemdup(&(struct span_task){table->span}, sizeof(struct span_task))};
    }
    const struct ranking *ranking = board->rankings.items[at];
    return (struct task){ranking->problem,
                         runner_saved_settings(options, ranking->conditions).budget_s};
}

/* Returns the exit status. */
static int replay_all(struct runner *runner, const struct board *board) {
    const struct options *options = runner->options;
    struct replay_state state = {0};
    SCOPED_VEC(positions) saved = {0}; /* the tables count on from the rankings */
    SCOPED(agenda) agenda = {0};
    size_t rankings = board->rankings.count;
    for (size_t i = 0; i < rankings + board->tables.count; i++) {
        if (!shares_in_shard(i, options->shard, options->shard_count))
            continue;
        VEC_PUSH(&saved, i);
        VEC_PUSH(&agenda.tasks, planned_task(options, board, i));
    }
    if (options->total_budget_s > 0)
        shares_divide(&agenda.tasks, options->total_budget_s);
    struct schedule schedule = schedule_of(&agenda.tasks, options->total_budget_s);
    runner->total = saved.count;
    for (size_t i = 0; i < saved.count; i++) {
        size_t at = saved.items[i];
        double budget_s = schedule_next(&schedule, agenda.tasks.items[i].budget_s);
        runner->later_s = schedule.planned_s;
        if (at < rankings
                ? !replay_one(runner, &state, board->rankings.items[at], budget_s)
                : !replay_table(runner, &state, board->tables.items[at - rankings], budget_s))
            break;
    }
    if (!runner->failure && format_is_for_people(options->format))
        print_closing(options, &state);
    output_flush();
    strings_free(&state.warnings);
    return state.found_fault ? EXIT_FINDING : EXIT_DONE;
}

static bool load_saved(const struct options *options, struct board *board, struct error *error) {
    if (command_input_results_count(options) < options->paths.count)
        return error_set(error, "replay takes results or profiles, not both at once");
    if (options->format == FORMAT_CUGEMMPROF)
        return error_set(error, "--format cugemmprof prints rankings, not the verdicts of replay");
    if (options->candidates.count)
        return error_set(error, "--candidate: replay races the saved winners; run takes others");
    if (options->settings.mode == MODE_CHECK)
        return error_set(error, "replay judges times; kernrank run RESULTS --check-only does not");
    return command_input_load(&options->paths, board, error) &&
           (board->rankings.count || board->tables.count ||
            error_set(error, "the results hold no problem")) &&
           run_check_folders(options, board->rankings.count, error);
}

int command_replay(struct options *options) {
    SCOPED(board) board = {0};
    struct runner runner;
    struct error error;
    if (!command_input_open(options, &error))
        return output_fail(&error);
    if (!command_input_results_count(options))
        return run_input(options);
    if (!load_saved(options, &board, &error))
        return output_fail(&error);
    int status = runner_open(&runner, options) ? replay_all(&runner, &board) : EXIT_DONE;
    return runner_close(&runner, status);
}
