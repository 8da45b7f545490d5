/* The tables hold fnmatch patterns for words such as "--smoothing=2". */
#include "inherit.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "archive.h"
#include "options.h"
#include "recipe.h"
#include "record.h"
#include "text.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FIXED_START "--init=checkerboard", "--init=disk"
#define FIXED_FOREGROUND "--foreground=[!a]*" /* any but auto */
#define TWO_PHASE_OPTIONS                                                                          \
    "--lambda-*", "--level=*", FIXED_FOREGROUND, "--init=*", "--seed=*", "--keep-apart"

typedef const char *pattern_list[10]; /* ends with NULL */

/* An explicit option on either side of a row overrides an inherited one on the other. */
static const struct {
    const char *option;
    pattern_list others;
} CONFLICTS[] = {
    {"--iterations=*", {"--max-iterations=*"}},
    {"--channel=*", {"--channel-weights=*"}},
    {"--seed=*", {"--init=*", "--per-slice"}},
    {"--keep-apart", {"--init=auto", FIXED_START}},
    {"--per-slice", {"--energy"}},
    {"--edge-map=*", {"--edge-sigma=*", "--edge-threshold=*"}},
    {"--level=*", {"--lambda-*", "--local-radius=*[1-9]*"}},
    {"--phases=*[3-9]", {TWO_PHASE_OPTIONS}},
    {"--select-phase=*", {TWO_PHASE_OPTIONS, "--phases=*2"}},
    {"--model=chan-vese", {"--border=zero"}},
    {"--model=threshold",
     {"--lambda-*", "--clamp=*", FIXED_FOREGROUND, "--border=zero", FIXED_START}},
    {"--model=geodesic", {"--lambda-*", "--clamp=*", FIXED_FOREGROUND}},
};

/* The automatic values that are inherited, by their keys in a report, and the explicit options that
 * make each automatic again. None is in intensity units: those suit only their own image. */
static const struct {
    const char *key;
    pattern_list invalidated_by;
} AUTOMATIC_VALUES[] = {
    {"smoothing", {"--phases=*"}},
    {"edge_sigma", {}},
    {"lambda_in", {"--lambda-*", "--foreground=*", "--seed=*", "--init=*"}},
    {"lambda_out", {"--lambda-*", "--foreground=*", "--seed=*", "--init=*"}},
    {"local_radius", {"--phases=*", "--foreground=start", "--seed=*", "--init=*"}},
    {"channel_weights", {"--phases=*", "--level=*"}},
};

static bool matches_any(const char *word, const pattern_list patterns) {
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns;
}

static bool contains_match(const json_t *words, const pattern_list patterns) {
    for (size_t i = 0; i < json_array_size(words); i++)
        if (matches_any(get_word(words, i), patterns))
            return true;
    return false;
}

static bool contains_option(const json_t *words, option_id id) {
    for (size_t i = 0; i < json_array_size(words); i++)
        if (find_recorded_option(get_word(words, i)) == id)
            return true;
    return false;
}

static bool has_conflict(const char *word, const json_t *explicit_words) {
    for (size_t i = 0; i < COUNT_OF(CONFLICTS); i++) {
        const pattern_list option = {CONFLICTS[i].option};
        if ((matches_any(word, option) && contains_match(explicit_words, CONFLICTS[i].others)) ||
            (matches_any(word, CONFLICTS[i].others) && contains_match(explicit_words, option)))
            return true;
    }
    return false;
}

/* Only --model changes the model, and then the smoothing has another meaning. */
static bool is_inapplicable(const char *word, const json_t *explicit_words, bool changes_model) {
    const option_id id = find_recorded_option(word);
    return id == SEED || (id != MODEL && has_conflict(word, explicit_words)) ||
           (changes_model && (id == SMOOTHING || id >= PHASES));
}

static bool is_chan_vese(const json_t *line) {
    const char *model = text_in(line, "model");
    return model && strcmp(model, seg_model_name(SEG_MODEL_CHAN_VESE)) == 0;
}

/* The polarity is decided once a file and does not depend on intensity units, so it is inherited
 * even where the other automatic values are not. */
static void append_polarity(json_t *words, const json_t *lines, const json_t *explicit_words) {
    const json_t *line = json_array_get(lines, 0);
    const json_t *options = json_object_get(line, "options");
    const seg_foreground foreground = get_recorded_foreground(lines);
    /* With more phases, a level or another model, the image had no say. */
    const bool was_decided =
        (foreground == SEG_FOREGROUND_BRIGHT || foreground == SEG_FOREGROUND_DARK) &&
        is_chan_vese(line) && json_integer_value(json_object_get(options, "phases")) == 2 &&
        !json_is_number(json_object_get(options, "level"));
    char *word = text_of("--foreground=%s", FOREGROUND_NAMES[foreground]);
    if (was_decided && !contains_option(words, FOREGROUND) &&
        !contains_option(explicit_words, FOREGROUND) && !has_conflict(word, explicit_words))
        json_array_append_new(words, json_string(word));
    free(word);
}

static void append_automatic_values(json_t *words, const json_t *line,
                                    const json_t *explicit_words) {
    const json_t *options = json_object_get(line, "options");
    /* Each slice and frame chose its own, so fixed values would not reproduce the run. */
    if (json_is_true(json_object_get(options, "per_slice")) ||
        json_integer_value(json_object_get(line, "frames")) > 1)
        return;
    /* The values that chan-vese reports for an image without two phases suit only noise. */
    if (is_chan_vese(line) && json_is_null(json_object_get(line, "contrast")))
        return;
    json_t *values = checked(json_array());
    for (size_t i = 0; i < COUNT_OF(AUTOMATIC_VALUES); i++)
        if (!contains_match(explicit_words, AUTOMATIC_VALUES[i].invalidated_by))
            append_resolved_option(values, options, AUTOMATIC_VALUES[i].key);
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *word = get_word(values, i);
        const option_id id = find_recorded_option(word);
        if (!contains_option(words, id) && !contains_option(explicit_words, id) &&
            !has_conflict(word, explicit_words))
            json_array_append(words, json_array_get(values, i));
    }
    json_decref(values);
}

/* The lines of the first input, one for each frame. */
static json_t *read_first_record(const char *report) {
    archive old = {};
    if (!add_complete_records(&old, report) || old.count == 0)
        usage_error("--options-from %s: %s", report,
                    old.file_count > 0 ? "it reports no input that was done" : "cannot read it");
    char *text = read_piece(old.pieces);
    json_t *lines = parse_lines(text);
    if (old.count > 1)
        (void)fprintf(stderr, "segment-cli: the options are those of the first line, for %s\n",
                      old.pieces->input);
    free(text);
    free_archive(&old);
    return lines;
}

static bool selects_other_model(const json_t *explicit_words, const json_t *line) {
    const char *model = text_in(line, "model");
    char *word = text_of("--model=%s", model ? model : "");
    const bool is_same = contains_match(explicit_words, (pattern_list){word});
    free(word);
    return !is_same && contains_option(explicit_words, MODEL);
}

json_t *inherit_options(const char *report, const json_t *explicit_words) {
    json_t *lines = read_first_record(report);
    const json_t *line = json_array_get(lines, 0);
    const bool changes_model = selects_other_model(explicit_words, line);
    json_t *recorded = get_explicit_options(line);
    if (contains_option(recorded, SEED) && !contains_option(explicit_words, SEED) &&
        !contains_option(explicit_words, INIT))
        (void)fprintf(stderr, "segment-cli: the seeds of %s are not inherited: add --seed\n",
                      report);
    json_t *words = checked(json_array());
    /* Automatic values depend on every recorded option but the iteration count. */
    bool keeps_automatic_values = !changes_model;
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        const char *word = get_word(recorded, i);
        const option_id id = find_recorded_option(word);
        if (contains_option(explicit_words, id) || strcmp(word, "--foreground=auto") == 0)
            continue;
        if (is_inapplicable(word, explicit_words, changes_model))
            keeps_automatic_values &= id == ITERATIONS || id == MAX_ITERATIONS;
        else
            json_array_append(words, json_array_get(recorded, i));
    }
    append_polarity(words, lines, explicit_words);
    if (keeps_automatic_values)
        append_automatic_values(words, line, explicit_words);
    json_decref(recorded);
    json_decref(lines);
    return words;
}
