/* kernrank record: a profile of the GEMMs that a command calls. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/running/application.h"
#include "cli/running/child.h"
#include "device/devices.h"
#include "formats/profile.h"

struct recording {
    const struct options *options;
    struct exchange_file file;
    int64_t saved_calls;
    size_t problem_count;
    struct strings remarks; /* on what the profile leaves out or assumes */
};

static void remark(struct recording *recording, const char *verb, int64_t calls, const char *why) {
    if (calls)
        VEC_PUSH(&recording->remarks, xasprintf("%" PRId64 " call%s %s: %s", calls,
                                                calls == 1 ? " is" : "s are", verb, why));
}

static struct problems gather(struct recording *recording) {
    const struct ledger *ledger = &recording->file.exchange->ledger;
    struct problems problems = {0};
    int64_t odd = 0, varied = 0;
    for (const struct ledger_entry *entry = NULL; (entry = ledger_next(ledger, entry));) {
        struct problem problem;
        if (application_problem(entry, &problem))
            VEC_PUSH(&problems, problem);
        else
            odd += problem.count;
        varied += entry->scalars_vary ? problem.count : 0;
    }
    problems_merge(&problems);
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
    remark(recording, "left out", ledger->unlisted, "there are too many distinct GEMMs");
    return problems;
}

static struct strings comments_of(const struct recording *recording) {
    enum { LONGEST_COMMAND = 400 };
    const struct exchange *exchange = recording->file.exchange;
    struct strings comments = {0};
    struct strbuf line = {0};
    strbuf_add(&line, "The GEMMs of:");
    for (char **word = recording->options->application; *word; word++) {
        strbuf_add_char(&line, ' ');
        if (line.length + strlen(*word) > LONGEST_COMMAND) {
            strbuf_add(&line, "...");
            break;
        }
        strbuf_add_shell_word(&line, *word);
    }
    VEC_PUSH(&comments, strbuf_take(&line));
    if (exchange->library_noted == LIBRARY_NOTED)
        VEC_PUSH(&comments, xasprintf("It used cuBLAS %s: %s", exchange->library_version,
                                      exchange->library_path));
    for (size_t i = 0; i < recording->remarks.count; i++)
        strings_add(&comments, recording->remarks.items[i]);
    return comments;
}

/* Leaves the file alone while there is nothing to put in it. */
static bool save(struct recording *recording, const char *path, struct error *error) {
    int64_t calls = ledger_total(&recording->file.exchange->ledger);
    SCOPED_VEC(problems) problems = gather(recording);
    SCOPED(strings) comments = comments_of(recording);
    SCOPED_PTR char *text = profile_text(&comments, &problems);
    bool ok = !problems.count || file_replace(path, text, strlen(text), error);
    recording->saved_calls = ok ? calls : 0;
    recording->problem_count = problems.count;
    return ok;
}

/* So that the profile outlives a kill of kernrank too. The last save reports any failure. */
static void save_if_changed(void *context) {
    struct recording *recording = context;
    struct error ignored;
    if (ledger_total(&recording->file.exchange->ledger) != recording->saved_calls)
        save(recording, recording->options->output_path, &ignored);
}

static void advise_on_library(const struct exchange *exchange) {
    SCOPED(strbuf) ours = {0}, path = {0};
    struct error ignored;
    SCOPED_PTR char *theirs = xasprintf("%s ", exchange->library_version);
    if (exchange->library_noted == LIBRARY_NOTED &&
        (!gpus_describe_cublas(&ours, &ignored) || !text_starts_with(strbuf_text(&ours), theirs))) {
        strbuf_add_shell_word(&path, exchange->library_path);
        output_notice("the command's cuBLAS %sis not kernrank's; rank with --cublas %s", theirs,
                      strbuf_text(&path));
    }
}

/* The command may have run for days, and then filled the disk or removed the folder. */
static void rescue(struct recording *recording) {
    struct error ignored;
    SCOPED_PTR char *path = xasprintf("%s/rescued.profile", recording->file.folder);
    if (save(recording, path, &ignored))
        output_notice("the profile is in %s instead", path);
}

static bool conclude(struct recording *recording) {
    struct error error;
    bool saved = save(recording, recording->options->output_path, &error);
    int64_t calls = ledger_total(&recording->file.exchange->ledger);
    output_notices(&recording->remarks);
    if (!calls)
        application_explain_silence();
    if (!saved)
        output_notice("%s", error.text);
    else if (!recording->problem_count)
        output_notice("%s was not written", recording->options->output_path);
    else
        output_notice("%s: %zu problem%s from %" PRId64 " call%s", recording->options->output_path,
                      recording->problem_count, recording->problem_count == 1 ? "" : "s", calls,
                      calls == 1 ? "" : "s");
    if (!saved)
        rescue(recording);
    else if (recording->problem_count)
        advise_on_library(recording->file.exchange);
    return saved;
}

/* A pipe or a device takes the profile once, at the end. */
static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool may_write(const char *path, struct error *error) {
    return access(path, W_OK) == 0 || error_from_errno(error, path);
}

static bool check_output(const struct options *options, struct error *error) {
    if (!options->output_path)
        return error_set(error, "record needs -o PROFILE");
    const char *path = options->output_path;
    SCOPED_PTR char *folder = file_folder_of(path);
    return command_input_check_new_output(options, error) &&
           (access(path, F_OK) != 0 || may_write(path, error)) &&
           (is_stream(path) || may_write(folder, error));
}

int command_record(struct options *options) {
    struct recording recording = {options};
    struct error error;
    if (!check_output(options, &error) ||
        !exchange_file_open(&recording.file, &(struct strbuf){0}, &error)) {
        exchange_file_close(&recording.file);
        return output_fail(&error);
    }
    recording.file.exchange->itemises = true;
    exchange_file_export(&recording.file);
    struct child_end end = child_run(
        options->application, is_stream(options->output_path) ? NULL : save_if_changed, &recording);
    if (end.started && !conclude(&recording) && !end.status)
        end.status = EXIT_BAD_USE;
    strings_free(&recording.remarks);
    exchange_file_close(&recording.file);
    return child_pass_on(end);
}
