#include "cli/running/recording.h"

#include <inttypes.h>

#include "cli/printing/output.h"
#include "cli/running/application.h"
#include "formats/profile.h"
#include "preload/called.h"

static void remark(struct recording *recording, const char *verb, int64_t calls, const char *why) {
    if (calls)
        VEC_PUSH(&recording->remarks, xasprintf("%" PRId64 " call%s %s: %s", calls,
                                                calls == 1 ? " is" : "s are", verb, why));
}

static void gather(struct recording *recording) {
    const struct exchange *exchange = recording->file.exchange;
    const struct ledger *ledger = &exchange->ledger;
    recording->calls = ledger_total(ledger);
    recording->problems.count = 0;
    int64_t odd = 0, varied = 0;
    for (const struct ledger_entry *entry = NULL; (entry = ledger_next(ledger, entry));) {
        struct problem problem;
        if (called_from_ledger(entry, &problem))
            VEC_PUSH(&recording->problems, problem);
        else
            odd += problem.count;
        varied += entry->scalars_vary ? problem.count : 0;
    }
    problems_merge(&recording->problems);
    strings_free(&recording->remarks);
    remark(recording, "written with alpha=1 beta=0", ledger->totals[VERDICT_DEVICE_SCALARS],
           verdict_text(VERDICT_DEVICE_SCALARS));
    remark(recording, "written with the alpha and beta of another", varied,
           "those vary from call to call");
    for (int verdict = FIRST_UNDESCRIBED; verdict < VERDICT_COUNT; verdict++)
        remark(recording, "left out",
               ledger->totals[verdict] + (verdict == VERDICT_ODD_LAYOUT ? odd : 0),
               verdict_text((enum verdict)verdict));
    remark(recording, "left out", ledger->totals[VERDICT_OTHER_LIBRARY], "this cuBLAS is too old");
    remark(recording, "left out", ledger->unlisted, "there are too many distinct problems");
    if (exchange->library_noted == LIBRARY_NOTED) {
        recording->cublas_version = exchange->library_version;
        recording->cublas_path = exchange->library_path;
    }
}

struct watched_recording {
    struct recording *recording;
    recording_watcher *watch;
    void *context;
};

static void tick(void *context) {
    const struct watched_recording *watched = context;
    struct recording *recording = watched->recording;
    if (ledger_total(&recording->file.exchange->ledger) == recording->calls)
        return;
    gather(recording);
    watched->watch(recording, watched->context);
}

bool recording_make(char *const *command, recording_watcher *watch, void *context,
                    struct recording *recording, struct error *error) {
    if (!exchange_file_open(&recording->file, &(struct strbuf){0}, error))
        return false;
    recording->file.exchange->itemises = true;
    SCOPED(strings) settings = exchange_file_settings(&recording->file);
    struct watched_recording watched = {recording, watch, context};
    recording->end = child_run(command, &settings, watch ? tick : NULL, &watched);
    gather(recording);
    return true;
}

void recording_explain(const struct recording *recording) {
    output_notices(&recording->remarks);
    if (!recording->calls)
        application_explain_silence();
}

static char *title_of(char *const *command) {
    enum { LONGEST_COMMAND = 400 };
    struct strbuf line = {0};
    strbuf_add(&line, "The calls of:");
    for (char *const *word = command; *word; word++) {
        strbuf_add_char(&line, ' ');
        if (line.length + strlen(*word) > LONGEST_COMMAND) {
            strbuf_add(&line, "...");
            break;
        }
        strbuf_add_shell_word(&line, *word);
    }
    return strbuf_take(&line);
}

char *recording_profile(const struct recording *recording, char *const *command) {
    SCOPED(strings) comments = {0};
    VEC_PUSH(&comments, title_of(command));
    if (recording->cublas_path)
        VEC_PUSH(&comments, xasprintf("It used cuBLAS %s: %s", recording->cublas_version,
                                      recording->cublas_path));
    for (size_t i = 0; i < recording->remarks.count; i++)
        strings_add(&comments, recording->remarks.items[i]);
    return profile_text(&comments, &recording->problems);
}

void recording_free(struct recording *recording) {
    VEC_FREE(&recording->problems);
    strings_free(&recording->remarks);
    exchange_file_close(&recording->file);
}
