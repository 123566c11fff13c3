/* The status line. */
#include <inttypes.h>

#include "ui/draw/draw.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/own_kernels.h"

static void start_line(struct pen *pen) {
    pen->y += pen->x > 1;
    pen->x = 1;
}

static void draw_versions(const struct state *state, struct pen *pen) {
    const struct previous_version *previous = &state->jobs.previous;
    const struct ranking *ranking = state->table.ranking;
    const struct row *now = ranking_store_is_outdated(&state->live, ranking)
                                ? NULL
                                : ranking_best_of(ranking, previous->provider);
    pen_printf(pen, STYLE_BOLD, "%s: ", previous->provider);
    if (now)
        pen_printf(pen, now->time_us <= previous->time_us ? STYLE_GOOD : STYLE_WARNING,
                   "%s now, %.2fx; ", time_label(now->time_us).text,
                   previous->time_us / now->time_us);
    pen_printf(pen, STYLE_PLAIN, "previous version %s. ", time_label(previous->time_us).text);
}

static void draw_verdict(const struct ranking *ranking, struct pen *pen) {
    const struct row *winner = ranking_winner(ranking);
    const struct summary *summary = &ranking->summary;
    if (summary->outcome == OUTCOME_OPEN)
        pen_text(pen, STYLE_DIM, "Not final. ");
    if (winner && winner->baseline)
        pen_printf(pen, STYLE_BOLD, "%s is %s.",
                   baseline_of(ranking).is_ours ? baseline_of(ranking).name : "The default",
                   winner->tied ? "tied for best" : "best");
    else if (winner && isfinite(winner->speedup))
        pen_printf(pen, STYLE_GOOD | STYLE_BOLD, "Best is %.2fx %s.", winner->speedup,
                   baseline_of(ranking).name);
    else if (summary->outcome == OUTCOME_FINISHED)
        pen_text(pen, winner ? STYLE_PLAIN : STYLE_WARNING,
                 winner ? "No default to compare with."
                        : "No candidate is both verified and timed.");
    if (summary->floor_us > 0)
        pen_printf(pen, STYLE_PLAIN, " Memory floor %s.", time_label(summary->floor_us).text);
    const struct advice *best = NULL;
    for (size_t i = 0; i < summary->advice.count; i++)
        if (summary->advice.items[i].speedup > (best ? best->speedup : 1.05))
            best = &summary->advice.items[i];
    if (best)
        pen_printf(pen, STYLE_WARNING, " Try %s: %.2fx.", best->change, best->speedup);
}

static void draw_program_time(const struct problem *problem, const struct ranking *ranking,
                              struct pen *pen) {
    if (problem->program_us <= 0)
        return;
    start_line(pen);
    pen_printf(pen, STYLE_ACCENT | STYLE_BOLD, "In the program a call took %s.",
               time_label(problem->program_us).text);
    if (ranking->conditions->settings.cache == CACHE_COLD)
        pen_text(pen, STYLE_PLAIN, " Candidates are timed with a cold cache.");
}

/* The table's first rows may all be the libraries'. */
static void draw_own_ranks(const struct state *state, struct pen *pen) {
    int start = pen->x;
    for (size_t i = 0; i < state->kernels.count; i++) {
        const char *provider = state->kernels.items[i].name;
        const struct row *best = ranking_best_of(state->table.ranking, provider);
        if (best && best->rank > 1)
            pen_printf(pen, STYLE_PLAIN, "%s has rank %" PRId64 " with %s. ", provider, best->rank,
                       time_label(best->time_us).text);
    }
    if (pen->x > start)
        start_line(pen);
}

/* There is room for a few lines, and a compiler's log may begin with warnings. */
static void draw_trouble(const struct row *row, struct pen *pen) {
    const char *line = strstr(row->reason, "error");
    while (line && line > row->reason && line[-1] != '\n')
        line--;
    if (strchr(row->reason, '\n') || canvas_measure(row->reason) > pen->area.width)
        pen_text(pen, STYLE_DIM, "M shows the whole message.");
    start_line(pen);
    pen_printf(pen, STYLE_BAD | STYLE_BOLD, "%s: ", choice_name(status_choices, row->status));
    pen_wrap(pen, STYLE_BAD, line ? line : row->reason);
}

/* For a size of a span that has no ranking of its own. */
static void draw_stand_in(const struct state *state, struct pen *pen) {
    const struct range_view *view = &state->ranges;
    struct span_point ranked = span_point_of(&view->span, &state->table.ranking->problem);
    SCOPED_PTR char *there = span_point_text(&view->span, ranked);
    SCOPED_PTR char *here = span_point_text(&view->span, view->cursor);
    if (state->table.ranking == state->live.board.current && jobs_are_running(state))
        pen_printf(pen, STYLE_PLAIN, "Ranking %s for the range table.", there);
    else
        pen_printf(pen, STYLE_WARNING, "The nearest ranking is at %s.", there);
    if (!jobs_are_running(state))
        pen_printf(pen, STYLE_PLAIN, " %s ranks %s.", state->view == VIEW_PLOT ? "Enter" : "R",
                   here);
}

static void draw_summary(const struct state *state, struct pen *pen) {
    const struct ranking *ranking = state->table.ranking;
    if (state->frozen.rankings.count)
        pen_text(pen, STYLE_WARNING | STYLE_BOLD, "Frozen; Z thaws. ");
    if (*state->table.filter)
        pen_printf(pen, STYLE_WARNING | STYLE_BOLD, "Filter: %s. ", state->table.filter);
    if (state_shows_previous(state) && state->ranges.is_open &&
        span_holds(&state->ranges.span, &ranking->problem)) {
        draw_stand_in(state, pen);
        return;
    }
    if (state_shows_previous(state)) {
        pen_text(pen, STYLE_WARNING, "Still showing ");
        draw_problem(&ranking->problem, pen, STYLE_PLAIN);
        return;
    }
    if (ranking_store_is_outdated(&state->live, ranking) && !jobs_are_running(state) &&
        state->jobs.due_s == 0)
        pen_text(pen, STYLE_WARNING | STYLE_BOLD, "Out of date; R runs it again. ");
    draw_own_ranks(state, pen);
    if (state->kernels.count && strcmp(state->jobs.previous.key, ranking->key) == 0)
        draw_versions(state, pen);
    const struct row *trouble = NULL;
    for (size_t i = 0; !trouble && i < state->kernels.count; i++)
        trouble = ranking_trouble_of(ranking, state->kernels.items[i].name);
    if (trouble)
        draw_trouble(trouble, pen);
    else
        draw_verdict(ranking, pen);
    draw_program_time(&state_entry(state)->problem, ranking, pen);
}

static void draw_prompt(const struct state *state, struct pen *pen) {
    const struct prompt *prompt = &state->prompt;
    if (*state->notice)
        pen_wrap(pen, state->notice_style, state->notice);
    else if (prompt->hint_is_error)
        pen_wrap(pen, STYLE_BAD, prompt->hint);
    else
        pen_text(pen, STYLE_DIM, prompt->hint);
    if (pen->x > 1 || prompt->kind == PROMPT_COMMAND)
        pen_newline(pen);
    pen->x = 1;
    pen_text(pen, STYLE_ACCENT | STYLE_BOLD, prompt_label(prompt->kind));
    draw_editor(&state->editor, pen, STYLE_PLAIN);
}

static void draw_news(const struct state *state, struct pen *pen) {
    const struct worker_status *status = &state->jobs.status;
    if (*state->notice)
        pen_wrap(pen, state->notice_style, state->notice);
    else if (status->failure && !status->busy)
        pen_wrap(pen, STYLE_BAD, status->error.text);
    if (state->from_top && *state->from_top) {
        start_line(pen);
        pen_wrap(pen, STYLE_WARNING, state->from_top);
    }
    if (state->table.ranking && state->view != VIEW_HELP) {
        start_line(pen);
        draw_summary(state, pen);
    }
}

int draw_status(const struct state *state, struct pen pen) {
    int first = pen.y;
    pen.x = 1;
    if (state->mode == MODE_QUESTION)
        pen_wrap(&pen, STYLE_WARNING | STYLE_BOLD, state->question.text);
    else if (state->mode == MODE_PROMPT)
        draw_prompt(state, &pen);
    else
        draw_news(state, &pen);
    return pen.y - first + 1;
}
