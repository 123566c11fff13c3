#include "kernel/compiler/compile_log.h"

#include "kernel/source_head.h"

/* Writes a message's place as editors read it: "file.cu:12: error: ...". */
static void add_log_line(struct strbuf *text, const char *line) {
    const char *close = *line == ' ' ? NULL : strstr(line, "): "), *open = close;
    while (open && open > line && *open != '(')
        open--;
    strbuf_add(text, text->length ? "\n" : "");
    if (open && *open == '(')
        strbuf_printf(text, "%.*s:%.*s%s", (int)(open - line), line, (int)(close - open - 1),
                      open + 1, close + 1);
    else
        strbuf_add(text, line);
}

/* Leaves only the place and the message of an assertion that kernrank has added. */
static bool shorten_own_assertion(char *line) {
    static const char opening[] = "static assertion failed with \"" OWN_ASSERTION;
    char *start = strstr(line, opening);
    if (!start)
        return false;
    const char *message = start + strlen(opening);
    size_t length = strcspn(message, "\"");
    memmove(start, message, length);
    start[length] = '\0';
    return true;
}

/* Keeps each error with the indented lines that belong to it. */
bool compile_log_explain(const char *log, const char *otherwise, struct error *error) {
    static const char cut_short[] = "(and more)";
    SCOPED(strings) lines = {0};
    SCOPED(strbuf) text = {0};
    text_split(log, '\n', &lines);
    bool in_error = false;
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        if (*line != ' ')
            in_error = strstr(line, "error:") || strstr(line, "error #") ||
                       strstr(line, "error   :") || strstr(line, "fatal") ||
                       (in_error && strstr(line, ": note"));
        if (in_error && strstr(line, "auto " KERNEL_VARIABLE)) { /* the rest follows from this */
            strbuf_add(&text,
                       "\nA launch names one __global__ function, with its namespace and all "
                       "its template arguments.");
            break;
        }
        bool is_own = shorten_own_assertion(line);
        bool fits = text.length + strlen(line) + sizeof cut_short + 2 < sizeof error->text;
        if (in_error)
            add_log_line(&text, fits || !text.length ? line : cut_short);
        if (in_error && !fits)
            break;
        in_error &= !is_own;
    }
    return error_set(error, "%s", text.length ? strbuf_text(&text) : otherwise);
}
