/* kernrank import: a profile made from other tools' files. */
#include <sys/stat.h>

#include "base/file.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "formats/import.h"

static bool check_output(const struct options *options, struct error *error) {
    struct stat status;
    if (!options->words.count)
        return error_set(error, "import needs a file; kernrank help import lists the kinds");
    if (!operands_check_output(options, error))
        return false;
    if (options->output_path && !options->force && stat(options->output_path, &status) == 0 &&
        status.st_size > 0 && S_ISREG(status.st_mode))
        return error_set(error, "%s: the file exists; add --force to replace it",
                         options->output_path);
    return true;
}

static bool write_profile(const struct import *import, const char *path, struct error *error) {
    struct strbuf out = {0};
    char *text = import_text(import);
    strbuf_add(&out, path ? "" : text);
    output_write(&out);
    bool ok = !path || file_replace(path, text, strlen(text), error);
    strbuf_free(&out);
    free(text);
    return ok;
}

int command_import(const struct options *options) {
    struct import_options how = {options->from, options->types, options->tokens};
    struct import import = {0};
    struct error error;
    bool ok = check_output(options, &error) && import_files(&options->words, &how, &import, &error);
    for (size_t i = 0; i < import.notices.count; i++)
        cli_notice("%s", import.notices.items[i]);
    ok = ok && write_profile(&import, options->output_path, &error);
    import_free(&import);
    return ok ? EXIT_DONE : cli_fail(EXIT_BAD_USE, &error);
}
