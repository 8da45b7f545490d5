#include "recipe.h"

#include <stdlib.h>
#include <string.h>

#include "record.h"
#include "text.h"

static void print_value(FILE *stream, const json_t *value, const char *joints) {
    if (json_is_string(value))
        (void)fputs(json_string_value(value), stream);
    else if (json_is_number(value))
        (void)fprintf(stream, "%.17g", json_number_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (i > 0)
            (void)fputc(joints[i <= strlen(joints) ? i - 1 : 0], stream);
        if (json_is_number(json_array_get(value, i)))
            (void)fprintf(stream, "%.17g", json_number_value(json_array_get(value, i)));
    }
}

/* `joints` go between the numbers of a list. */
static void add_option(json_t *list, const char *key, const json_t *value, const char *joints) {
    if (!value || json_is_null(value) || json_is_false(value))
        return;
    char *text = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&text, &length));
    (void)fputs("--", stream);
    for (; *key; key++)
        (void)fputc(*key == '_' ? '-' : *key, stream);
    (void)fputs(json_is_true(value) ? "" : "=", stream);
    print_value(stream, value, joints);
    json_array_append_new(list, checked(fclose(stream) == 0 ? json_string(text) : nullptr));
    free(text);
}

static void add_options(json_t *list, const json_t *options, const char *const *keys,
                        const char *joints) {
    for (; *keys; keys++)
        add_option(list, *keys, json_object_get(options, *keys), joints);
}

/* What a model may choose by itself. The seeded ones report a clamp, but take none. */
static void add_choices(json_t *list, const json_t *line) {
    const json_t *options = json_object_get(line, "options");
    const char *model = text_in(line, "model");
    add_options(list, options,
                (const char *[]){"smoothing", "lambda_in", "lambda_out", "local_radius",
                                 "min_contrast", "channel_weights", "edge_sigma", "edge_threshold",
                                 nullptr},
                ",");
    const json_t *range = json_object_get(options, "range");
    if (json_is_number(json_array_get(range, 0)) || json_is_number(json_array_get(range, 1)))
        add_option(list, "range", range, ":");
    if (model && strstr(model, "chan-vese"))
        add_option(list, "clamp", json_object_get(options, "clamp"), ":");
}

void append_resolved_option(json_t *words, const json_t *options, const char *key) {
    add_option(words, key, json_object_get(options, key), ",");
}

const char *get_word(const json_t *words, size_t index) {
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word : "";
}

/* A line need not say what was typed, and then its resolved options stand for that. */
json_t *get_explicit_options(const json_t *line) {
    if (json_is_array(json_object_get(line, "arguments")))
        return checked(json_deep_copy(json_object_get(line, "arguments")));
    json_t *list = checked(json_array());
    const json_t *options = json_object_get(line, "options");
    add_option(list, "model", json_object_get(line, "model"), "");
    add_options(list, options,
                (const char *[]){"axes", "channel", "spacing", "roi", "init", "foreground",
                                 "border", "per_slice", "level", "keep_apart", "balloon",
                                 "edge_map", "iterations", "max_iterations", "select_phase",
                                 nullptr},
                ",");
    if (json_integer_value(json_object_get(options, "phases")) > 2)
        add_option(list, "phases", json_object_get(options, "phases"), "");
    if (json_integer_value(json_object_get(options, "slices")) > 1)
        add_option(list, "slices", json_object_get(options, "slices"), "");
    for (size_t i = 0; i < json_array_size(json_object_get(options, "seeds")); i++)
        add_option(list, "seed", json_array_get(json_object_get(options, "seeds"), i), ",,:");
    return list;
}

json_t *typed_options(const json_t *line) {
    json_t *list = get_explicit_options(line);
    if (!json_is_array(json_object_get(line, "arguments")))
        add_choices(list, line);
    return list;
}
