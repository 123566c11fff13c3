#include "cli/printing/dispatch_printer.h"

const struct listing_column dispatch_columns[] = {
    {"table"},         {"problem"},
    {"device"},        {"keys"},
    {"first"},         {"key"},
    {"candidate"},     {"points"},
    {"time_us"},       {"worst_percent"},
    {"mean_percent"},  {"pinned"},
    {"caveat"},        {"query"},
    {"swept"},         {"steps"},
    {"default_us"},    {"speedup"},
    {"least_speedup"}, {"same_bits"},
    {"exact"},         {0},
};

void dispatch_set_key(const struct dispatch_printer *printer, json_t *object, const char *name,
                      const struct tuple *key) {
    json_t *values = key ? json_array() : json_null();
    for (int i = 0; key && i < printer->keys.count; i++)
        json_array_append_new(values, json_integer(key->at[i]));
    json_object_set_new(object, name, values);
}

char *dispatch_key_text(const struct dispatch_printer *printer, const struct tuple *key) {
    struct strbuf text = {0};
    keys_format(&printer->keys, key, &text);
    return strbuf_take(&text);
}

json_t *dispatch_object(const struct dispatch_printer *printer, const struct tuple *key,
                        const char *candidate) {
    json_t *object = json_object(), *names = json_array();
    for (int i = 0; i < printer->keys.count; i++)
        json_array_append_new(names, json_string(dimension_name(printer->keys.at[i]).text));
    listing_set_integer(object, "table", (int64_t)printer->number);
    listing_set_text(object, "problem", printer->title);
    listing_set_text(object, "device", printer->conditions->device.name);
    json_object_set_new(object, "keys", names);
    dispatch_set_key(printer, object, "key", key);
    listing_set_text(object, "candidate", candidate);
    return object;
}

void dispatch_print_title(const struct dispatch_printer *printer) {
    SCOPED_PTR char *place = conditions_text(printer->conditions);
    SCOPED_PTR char *placed = xasprintf("%s on %s", printer->title, place);
    listing_print_heading(printer->format, printer->names_conditions ? placed : printer->title);
}
