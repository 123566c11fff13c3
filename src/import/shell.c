#include "import/shell.h"

#include <strings.h>

#include "import/cells.h"

const char *shell_split(const char *line, struct strings *words) {
    /* A command does not start with a redirection, so that is a prompt or a quotation's mark. */
    const char *at = line + strspn(line, " \t>");
    for (bool redirected = false;;) {
        at += strspn(at, " \t`");
        if (!*at || *at == '#')
            return "";
        if (strchr(";|&", *at))
            return at + 1;
        redirected |= strspn(at + strspn(at, "12"), "<>") > 0;
        SCOPED(strbuf) word = {0};
        for (char quote = 0; *at && (quote || !strchr(" \t`;|&", *at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? '\0' : *at);
            else
                strbuf_add_char(&word, *at);
        }
        if (!redirected)
            strings_add(words, strbuf_text(&word));
    }
}

bool shell_names_program(const char *word, const char *program) {
    const char *name = word + strlen(word);
    while (name > word && name[-1] != '/' && name[-1] != '\\')
        name--;
    return word_skip(&name, program) && (!*name || strcasecmp(name, ".exe") == 0);
}

bool shell_leaves_out(struct reading *reading, const struct strings *words, size_t first,
                      const char *harmless) {
    for (size_t i = first; i < words->count; i++) {
        const char *word = words->items[i];
        if (!strchr(word, '$'))
            continue;
        bool follows_flag = *word != '-' && i > first && !strchr(words->items[i - 1], '=');
        const char *flag = follows_flag ? words->items[i - 1] : word;
        SCOPED_PTR char *name = xstrndup(flag, strcspn(flag, "="));
        if (*name != '-' || !text_list_has(harmless, cells_simplify(name).text)) {
            reading_leave_out(reading, 1, "a command with shell variables, which are not expanded");
            return true;
        }
    }
    return false;
}

void shell_pass_over(struct reading *reading) {
    reading_note(reading,
                 "output and commands of other programs, like this line, were passed over");
}
