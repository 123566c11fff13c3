#include "problem/operation.h"

#include <pthread.h>
#include <strings.h>

struct declared_name {
    const struct operation *operation; /* the chosen definition, or else the first */
    bool is_chosen, has_others;
};

/* The supervisor's thread reads records, and libkernrank's callers may use any thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct VEC_OF(const struct operation *) definitions;
static struct VEC_OF(struct declared_name) names;

static struct declared_name *find_name(const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i].operation->name, name) == 0)
            return &names.items[i];
    return NULL;
}

static const struct operation *find_definition(const char *name, const char *definition) {
    for (size_t i = 0; i < definitions.count; i++)
        if (strcasecmp(definitions.items[i]->definition, definition) == 0 &&
            strcasecmp(definitions.items[i]->name, name) == 0)
            return definitions.items[i];
    return NULL;
}

const struct operation *operation_register(const struct operation *operation) {
    pthread_mutex_lock(&lock);
    const struct operation *known = find_definition(operation->name, operation->definition);
    struct declared_name *name = find_name(operation->name);
    if (!known)
        VEC_PUSH(&definitions, operation);
    if (!name)
        VEC_PUSH(&names, (struct declared_name){operation});
    else
        name->has_others |= !known;
    pthread_mutex_unlock(&lock);
    return known ? known : operation;
}

void operation_choose(const struct operation *operation) {
    pthread_mutex_lock(&lock);
    *find_name(operation->name) = (struct declared_name){operation, .is_chosen = true};
    pthread_mutex_unlock(&lock);
}

const struct operation *operation_at(size_t index) {
    for (size_t i = 0; operations[i]; i++)
        if (!index--)
            return operations[i];
    pthread_mutex_lock(&lock);
    const struct operation *operation = index < names.count ? names.items[index].operation : NULL;
    pthread_mutex_unlock(&lock);
    return operation;
}

const struct operation *operation_definition_at(size_t index) {
    pthread_mutex_lock(&lock);
    const struct operation *operation = index < definitions.count ? definitions.items[index] : NULL;
    pthread_mutex_unlock(&lock);
    return operation;
}

const struct operation *operation_built_in(const char *name) {
    for (size_t i = 0; operations[i]; i++)
        if (strcasecmp(operations[i]->name, name) == 0)
            return operations[i];
    return NULL;
}

const struct operation *operation_find(const char *name, struct error *error) {
    const struct operation *built_in = operation_built_in(name);
    if (built_in)
        return built_in;
    pthread_mutex_lock(&lock);
    const struct declared_name *place = find_name(name);
    struct declared_name found = place ? *place : (struct declared_name){0};
    pthread_mutex_unlock(&lock);
    if (found.is_chosen || (found.operation && !found.has_others))
        return found.operation;
    if (found.operation) {
        error_set(error,
                  "the results hold several definitions of %s; name its file with --kernel, or add "
                  "a word such as " DEFINITION_KEY "=%s",
                  found.operation->name, found.operation->definition);
        return NULL;
    }
    struct suggestion nearest = {name, .hint = "; the operations are", .lists = true};
    for (size_t i = 0; operation_at(i); i++)
        suggestion_offer(&nearest, operation_at(i)->name);
    error_set(error, "unknown operation \"%.60s\"%s", name, nearest.hint);
    return NULL;
}

const struct operation *operation_find_defined(const char *name, const char *definition,
                                               struct error *error) {
    pthread_mutex_lock(&lock);
    const struct operation *operation = find_definition(name, definition);
    pthread_mutex_unlock(&lock);
    if (!operation)
        error_in_field(error, DEFINITION_KEY,
                       "no file or results that were given define %.60s as \"%.60s\"", name,
                       definition);
    return operation;
}

const struct operation *operation_declared_as(const char *declaration) {
    const struct operation *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !found && i < definitions.count; i++)
        if (strcmp(definitions.items[i]->declaration, declaration) == 0)
            found = definitions.items[i];
    pthread_mutex_unlock(&lock);
    return found;
}

bool operation_is_implied(const struct operation *operation) {
    struct error ignored;
    return !operation->declaration || operation_find(operation->name, &ignored) == operation;
}

void operation_add_definition(const struct operation *operation, bool always, struct strbuf *line) {
    if (operation->declaration && (always || !operation_is_implied(operation)))
        field_add_word(line, DEFINITION_KEY, operation->definition);
}
