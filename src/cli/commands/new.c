/* kernrank new: a kernel file to start from. */
#include "cli/commands/commands.h"
#include "kernel/starter.h"

/* An operation's name alone stands for its example. Of a sweep, the first problem is taken. */
static bool read_problem(struct options *options, struct problem *problem, struct error *error) {
    SCOPED_VEC(problems) problems = {0};
    if (!options->words.count)
        return error_set(error, "name a problem, as in: kernrank new %s", operations[0]->example);
    const struct operation *alone =
        options->words.count == 1 ? operation_find(options->words.items[0], error) : NULL;
    if (alone)
        return problem_parse(alone->example, problem, error);
    if (!command_input_read(options, error))
        return false;
    if (!options->spec.operation)
        return error_set(error, "new takes the words of a problem, not a file; name the file to "
                                "write with -o");
    if (!spec_expand(&options->spec, MAX_SWEEP, &problems, error))
        return false;
    *problem = problems.items[0];
    return true;
}

int command_new(struct options *options) {
    const char *path = options->output_path;
    SCOPED(strbuf) text = {0};
    struct problem problem;
    struct error error;
    bool ok =
        read_problem(options, &problem, &error) &&
        command_input_check_new_output(options, &error) &&
        starter_write(&problem, &options->kernel_paths, path ? path : "mine.cu", &text, &error) &&
        output_deliver(path, strbuf_text(&text), &error);
    return ok ? EXIT_DONE : output_fail(&error);
}
