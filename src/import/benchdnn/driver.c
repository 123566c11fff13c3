#include "import/benchdnn/driver.h"

const char *benchdnn_option(struct benchdnn_case *c, const char *name, const char *fallback) {
    for (size_t i = 0; i < c->setting_count; i++) {
        if (strcmp(c->settings[i].name, name) == 0) {
            c->settings[i].used = true;
            return *c->settings[i].value ? c->settings[i].value : fallback;
        }
    }
    return fallback;
}

struct label benchdnn_piece(const char *text, char separator, int index) {
    struct label piece = {{0}};
    for (; text && index > 0; index--)
        text = strchr(text, separator) ? strchr(text, separator) + 1 : NULL;
    if (text)
        TEXT_FORMAT(piece.text, "%.*s", (int)(strchrnul(text, separator) - text), text);
    return piece;
}

bool benchdnn_check_broadcast(const struct benchdnn_case *c, struct error *error) {
    for (int axis = 0; axis < c->first.rank; axis++)
        if (c->second.size[axis] != 1 && c->second.size[axis] != c->first.size[axis])
            return error_set(error, "shapes that do not agree");
    return c->first.rank <= MAX_RANK || error_set(error, "more than %d axes", MAX_RANK);
}
