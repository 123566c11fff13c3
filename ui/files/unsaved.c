#include "ui/files/unsaved.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "ui/files/paths.h"
#include "ui/files/saving.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/spans.h"

#define WORTH_KEEPING_S 10.0
#define RESCUED_PREFIX "unsaved-"

struct unsaved_tally {
    size_t count, tables;
    double wall_s;
    bool lost_output; /* the user counts on the file of -o, however quick they were */
};

/* Of the rankings and tables that saving them all would add to the files; none unless they are
 * worth it. */
static struct unsaved_tally unsaved_rankings(struct state *state) {
    struct unsaved_tally tally = {0};
    struct error ignored;
    struct journal *journal = state->jobs.journal;
    tally.lost_output = journal && !journal_check(journal, &ignored);
    if (journal && !tally.lost_output && !journal_is_waiting(journal) &&
        results_file_recognises(journal_path(journal)))
        return tally;
    struct results_content unsaved = saving_list_unsaved(state);
    const struct span *span = spans_under_way(state);
    double running_s = jobs_are_running(state) ? clock_now_s() - state->jobs.task_start_s : 0;
    tally.count = unsaved.rankings.count;
    tally.tables = unsaved.tables.count;
    tally.wall_s = span ? running_s : 0;
    for (size_t i = 0; i < tally.tables; i++)
        tally.wall_s += fmax(unsaved.tables.items[i]->wall_s, 0);
    /* A span's time includes that of its rankings. */
    for (size_t i = 0; i < tally.count; i++) {
        const struct ranking *ranking = unsaved.rankings.items[i];
        if (range_tables_hold(&unsaved.tables, ranking) ||
            (span && span_holds(span, &ranking->problem)))
            continue;
        tally.wall_s += ranking == state->live.board.current && running_s > 0
                            ? running_s
                            : fmax(ranking->summary.wall_s, 0);
    }
    VEC_FREE(&unsaved.rankings);
    VEC_FREE(&unsaved.tables);
    return tally.lost_output || tally.wall_s >= WORTH_KEEPING_S ? tally : (struct unsaved_tally){0};
}

void unsaved_ask_about_edits(struct state *state, const char *verb, const char *subject,
                             text_handler *go_on) {
    if (!document_has_unsaved_edits(&state->document)) {
        go_on(state, subject);
        return;
    }
    question_ask(state, xasprintf("The profile has unsaved edits. %s without saving them?", verb),
                 subject, go_on);
    state->question.offer = REPLY_SAVE_PROFILE;
}

void unsaved_ask_about_rankings(struct state *state, const char *verb, size_t spared,
                                const char *subject, text_handler *go_on) {
    struct unsaved_tally tally = unsaved_rankings(state);
    if (tally.count + tally.tables <= spared) {
        go_on(state, subject);
        return;
    }
    bool is_long = tally.wall_s >= 120, several = tally.count + tally.tables > 1;
    question_ask(state,
                 xasprintf("%s%s took %.0f %s. %s without saving %s?%s",
                           text_counted(tally.count, "unsaved ranking").text,
                           saving_count_tables(tally.tables).text,
                           tally.wall_s / (is_long ? 60 : 1), is_long ? "min" : "s", verb,
                           several ? "them" : "it",
                           tally.lost_output ? " The file of -o is gone or changed." : ""),
                 subject, go_on);
    state->question.offer = REPLY_SAVE_RESULTS;
}

/* Process numbers come round again, in containers every time. */
static void rescue(struct state *state, const char *extension, const char *what,
                   text_handler *write_file) {
    SCOPED_PTR char *folder = file_user_folder("XDG_STATE_HOME", ".local/state");
    if (!folder)
        return;
    SCOPED_PTR char *stem = xasprintf("%s/" RESCUED_PREFIX "%ld", folder, (long)getpid());
    SCOPED_PTR char *path = file_unused_name(stem, "-", extension);
    write_file(state, path);
    if (state->notice_style == STYLE_GOOD)
        fprintf(stderr, "kernrank: the unsaved %s in %s\n", what, path);
}

void unsaved_rescue(struct state *state) {
    if (document_has_unsaved_edits(&state->document))
        rescue(state, "profile", "profile is", saving_profile);
    struct unsaved_tally tally = unsaved_rankings(state);
    if (tally.count + tally.tables)
        rescue(state, "results", "rankings are", saving_all_results);
}

/* 0 if it does not exist. */
static double written_s(const char *path) {
    struct stat file;
    return stat(path, &file) ? 0
                             : (double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec * 1e-9;
}

/* The time of an empty file says when the user was last told. */
void unsaved_mention_rescued(struct state *state) {
    SCOPED_PTR char *folder = file_user_folder("XDG_STATE_HOME", ".local/state");
    if (!folder)
        return;
    SCOPED_PTR char *mark = xasprintf("%s/mentioned", folder);
    SCOPED(strings) names = {0};
    SCOPED(strbuf) news = {0};
    struct error ignored; /* the files are then mentioned again */
    paths_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED_PTR char *path = xasprintf("%s/%s", folder, names.items[i]);
        if (text_starts_with(names.items[i], RESCUED_PREFIX) && written_s(path) > written_s(mark))
            strbuf_printf(&news, "%s%s", news.length ? ", " : "", path);
    }
    if (news.length) {
        SCOPED_PTR char *earlier = xstrdup(state->notice);
        state_notify(state, STYLE_WARNING, "%s%sUnsaved work was rescued; :open reads it: %s",
                     earlier, *earlier ? "\n" : "", strbuf_text(&news));
        file_replace(mark, "", 0, &ignored);
    }
}
