#include "cli/arguments/shipped.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/installed.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const struct place {
    enum shipped_kind kind;
    const char *folder, *suffix;
} places[] = {
    {SHIPPED_PROFILES, "profiles", ".profile"},
    {SHIPPED_RESULTS, "profiles/recorded", ".results"},
    {SHIPPED_TRACES, "profiles/recorded", ".trace"},
    {SHIPPED_KERNELS, "profiles/kernels", ".cu"},
    {SHIPPED_KERNELS, "profiles/operations", ".cu"},
};

unsigned shipped_kinds_for(enum command_id command) {
    const char *operands = command_table[command].operands;
    if (strstr(operands, "INPUT") || command == COMMAND_REPLAY)
        return SHIPPED_PROFILES | SHIPPED_RESULTS;
    if (command == COMMAND_SHOW || command == COMMAND_COMPARE)
        return SHIPPED_RESULTS | SHIPPED_TRACES;
    return strstr(operands, "RESULTS") ? SHIPPED_RESULTS : 0;
}

static void list_place(const struct place *place, struct strings *names) {
    SCOPED_PTR char *folder = installed_data(place->folder);
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        size_t length = strspn(file, NAME_CHARACTERS);
        if (length && strcmp(file + length, place->suffix) == 0)
            VEC_PUSH(names, xstrndup(file, length));
        free(entries[i]);
    }
    free(entries);
}

struct strings shipped_list(unsigned kinds) {
    struct strings names = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (kinds & places[i].kind)
            list_place(&places[i], &names);
    return names;
}

/* The output counts as a file already, or the name would mean something else on --resume. */
static bool is_free_name(const char *word, const char *output) {
    struct stat status;
    return !word[strspn(word, NAME_CHARACTERS)] && (!output || strcmp(word, output) != 0) &&
           (stat(word, &status) != 0 || S_ISDIR(status.st_mode));
}

char *shipped_find(unsigned kinds, const char *name, const char *output) {
    char *path = NULL;
    if (!is_free_name(name, output))
        return NULL;
    for (size_t i = 0; !path && i < COUNT_OF(places); i++) {
        SCOPED_PTR char *file = xasprintf("%s/%s%s", places[i].folder, name, places[i].suffix);
        path = kinds & places[i].kind ? installed_data(file) : NULL;
    }
    return path;
}

static void resolve(unsigned kinds, struct strings *words, const char *output) {
    for (size_t i = 0; kinds && i < words->count; i++) {
        char *path = shipped_find(kinds, words->items[i], output);
        if (path) {
            free(words->items[i]);
            words->items[i] = path;
        }
    }
}

bool shipped_holds(const char *path) {
    SCOPED_PTR char *real = realpath(path, NULL);
    bool held = false;
    for (size_t i = 0; real && !held && i < COUNT_OF(places); i++) {
        SCOPED_PTR char *name = xasprintf("%s%s", places[i].folder, strrchr(real, '/'));
        SCOPED_PTR char *ours = installed_data(name);
        held = ours && file_is_same(ours, real);
    }
    return held;
}

void shipped_resolve(struct options *options) {
    resolve(shipped_kinds_for(options->command), &options->words, options->output_path);
    resolve(SHIPPED_KERNELS, &options->kernel_paths, options->output_path);
}
