/* kernrank record: a profile of the problems that a command calls. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/running/recording.h"
#include "device/devices.h"

/* Leaves the file alone while there is nothing to put in it. */
static bool save(const struct recording *recording, const char *path, struct error *error) {
    SCOPED_PTR char *text = recording_profile(recording);
    return !recording->problems.count || file_replace(path, text, strlen(text), error);
}

/* So that the profile outlives a kill of kernrank too. The last save reports any failure. */
static void save_meanwhile(const struct recording *so_far, void *context) {
    const struct options *options = context;
    struct error ignored;
    save(so_far, options->output_path, &ignored);
}

static void advise_on_library(const struct tracing *tracing) {
    SCOPED(strbuf) ours = {0}, path = {0};
    struct error ignored;
    SCOPED_PTR char *theirs = xasprintf("%s ", tracing->cublas_version);
    if (!gpus_describe_cublas(&ours, &ignored) || !text_starts_with(strbuf_text(&ours), theirs)) {
        strbuf_add_shell_word(&path, tracing->cublas_path);
        output_notice("the command's cuBLAS %sis not kernrank's; rank with --cublas %s", theirs,
                      strbuf_text(&path));
    }
}

/* The command may have run for days, and then filled the disk or removed the folder. */
static void rescue(const struct recording *recording) {
    struct error ignored;
    SCOPED_PTR char *path = xasprintf("%s/rescued.profile", recording->tracing.exchange.folder);
    if (save(recording, path, &ignored))
        output_notice("the profile is in %s instead", path);
}

static bool conclude(const struct recording *recording, const struct options *options) {
    struct error error;
    size_t count = recording->problems.count;
    bool saved = save(recording, options->output_path, &error);
    recording_explain(recording);
    if (!saved)
        output_notice("%s", error.text);
    else if (!count)
        output_notice("%s was not written", options->output_path);
    else
        output_notice("%s: %s from %s", options->output_path, text_counted(count, "problem").text,
                      text_counted((size_t)recording->calls, "call").text);
    if (!saved)
        rescue(recording);
    else if (count && recording->tracing.cublas_path)
        advise_on_library(&recording->tracing);
    return saved;
}

/* A pipe or a device takes the profile once, at the end. */
static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool check_output(const struct options *options, struct error *error) {
    if (!options->output_path)
        return error_set(error, "record needs -o PROFILE");
    return command_input_check_writable(options, error);
}

int command_record(struct options *options) {
    struct recording recording = {0};
    struct error error;
    if (!check_output(options, &error) ||
        !recording_make(options, is_stream(options->output_path) ? NULL : save_meanwhile, options,
                        &recording, &error)) {
        recording_free(&recording);
        return output_fail(&error);
    }
    struct child_end end = recording.end;
    if (end.started && !conclude(&recording, options) && !end.status)
        end.status = EXIT_BAD_USE;
    recording_free(&recording); /* before a signal may end this process */
    return child_pass_on(end);
}
