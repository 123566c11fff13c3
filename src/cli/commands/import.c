/* kernrank import: a profile made from other tools' files. */
#include "import/import.h"
#include "cli/commands/commands.h"
#include "formats/profile.h"

int command_import(struct options *options) {
    SCOPED(import) import = {0};
    struct error error;
    bool ok = (options->words.count ||
               error_set(&error, "import needs a file; kernrank help import lists the kinds")) &&
              command_input_check_new_output(options, &error) &&
              import_files(&options->words, &options->import, &import, &error);
    output_notices(&import.notices);
    SCOPED_PTR char *text = profile_text(&import.sources, &import.problems);
    ok = ok && output_deliver(options->output_path, text, &error);
    return ok ? EXIT_DONE : output_fail(&error);
}
