#include "arguments.h"

#include <stdlib.h>
#include <string.h>

#include "inherit.h"
#include "options.h"
#include "recipe.h"
#include "text.h"

typedef struct typed_option {
    option_id id;
    const char *text;
} typed_option;

typedef struct option_list {
    typed_option *all;
    size_t count;
    bool has[OPTION_COUNT];
} option_list;

static seg_model model_of(option_id id) {
    return id < RANGE    ? SEG_MODEL_CHAN_VESE
           : id == RANGE ? SEG_MODEL_THRESHOLD
                         : SEG_MODEL_GEODESIC;
}

static void check_run(const arguments *parsed, const bool given[OPTION_COUNT]) {
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (given[id] && parsed->info && id >= MODEL)
            usage_error("--info segments nothing, so --%s has no use", OPTIONS[id].name);
        if (given[id] && parsed->verify && id != VERIFY && (id < DEVICE || id > MEMORY))
            usage_error("--verify takes its options from the report, so --%s has no use",
                        OPTIONS[id].name);
    }
    if (parsed->verify && parsed->input_count > 0)
        usage_error("--verify takes one report, and its inputs from that");
    if (parsed->resume && !parsed->report)
        usage_error("--resume needs the --report of the run that it carries on");
}

static void check_selected_phases(const arguments *parsed) {
    const seg_options *options = &parsed->options;
    if (options->selected_phases && options->phases == 2)
        usage_error("--select-phase %s needs --phases of 3 or more: add that, or choose one of 2 "
                    "phases with --foreground dark or bright",
                    parsed->select_phase);
    if (options->selected_phases >> options->phases)
        usage_error("--select-phase %s is out of range for --phases %d: select from 0 (darkest) to "
                    "%d, or raise --phases",
                    parsed->select_phase, options->phases, options->phases - 1);
}

static void check_combination(const arguments *parsed, const bool given[OPTION_COUNT]) {
    check_run(parsed, given);
    if (given[ITERATIONS] && given[MAX_ITERATIONS])
        usage_error("--iterations and --max-iterations exclude each other");
    for (int id = PHASES; id < OPTION_COUNT; id++)
        if (given[id] && model_of(id) != parsed->options.model)
            usage_error("--%s is for --model %s", OPTIONS[id].name, seg_model_name(model_of(id)));
    check_selected_phases(parsed);
    if (given[FOREGROUND] && parsed->options.foreground != SEG_FOREGROUND_START &&
        parsed->options.foreground != SEG_FOREGROUND_AUTO &&
        (parsed->options.model == SEG_MODEL_GEODESIC ||
         parsed->options.model == SEG_MODEL_THRESHOLD))
        usage_error(
            "this model's foreground is what grows from the start, so --foreground has no use");
    if (given[CHANNEL] && given[CHANNEL_WEIGHTS])
        usage_error("--channel and --channel-weights exclude each other");
    if (given[MESH_SMOOTHING] && !given[MESH_FILE])
        usage_error("--mesh-smoothing needs --mesh");
    if (given[ENERGY] && !given[REPORT_FILE])
        usage_error("--energy writes to the report, so it needs --report");
}

bool cleans_up(const arguments *given) {
    return given->objects.fill_holes || given->objects.min_size > 1 || given->objects.largest > 0;
}

static void add_option(option_list *list, option_id id, const char *text) {
    list->all = with_room_for_one_more(list->all, list->count, sizeof *list->all);
    list->all[list->count++] = (typed_option){id, text ? text : ""};
    list->has[id] = true;
}

static void add_recorded_options(option_list *list, const json_t *words) {
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = get_word(words, i);
        const char *equals = strchr(word, '=');
        add_option(list, find_recorded_option(word), equals ? equals + 1 : nullptr);
    }
}

/* In a fixed order, and each once, so that equal requests give equal lists. */
static json_t *recipe_of(const option_list *list) {
    json_t *words = checked(json_array());
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const size_t before = json_array_size(words);
        for (size_t i = 0; list->has[id] && bears_on_result(id) && i < list->count; i++) {
            if (list->all[i].id != id)
                continue;
            if (id != SEED)
                json_array_remove(words, before);
            json_array_append_new(words,
                                  json_sprintf("--%s%s%s", OPTIONS[id].name,
                                               OPTIONS[id].has_arg ? "=" : "", list->all[i].text));
        }
    }
    return words;
}

static arguments apply_options(const option_list *list) {
    arguments parsed = {.slices = SEG_AUTO, .channel = SEG_AUTO, .recipe = recipe_of(list)};
    seg_context_options_init(&parsed.context, sizeof parsed.context);
    seg_options_init(&parsed.options, sizeof parsed.options);
    seg_object_options_init(&parsed.objects, sizeof parsed.objects);
    parsed.options.seeds = parsed.seeds = checked(calloc(list->count + 1, sizeof *parsed.seeds));
    for (size_t i = 0; i < list->count; i++)
        apply_option(list->all[i].id, list->all[i].text, &parsed);
    return parsed;
}

arguments parse_arguments(int argc, char **argv) {
    option_list list = {};
    const char *earlier_run = nullptr;
    for (int found; (found = getopt_long(argc, argv, "o:h", OPTIONS, nullptr)) != -1;) {
        if (found == '?')
            point_to_help(); /* getopt_long has named the fault */
        add_option(&list,
                   found == 'o'   ? OUTPUT
                   : found == 'h' ? SHOW_HELP
                                  : (option_id)found,
                   optarg);
        earlier_run = found == OPTIONS_FROM ? optarg : earlier_run;
    }
    const option_list typed = list;
    json_t *explicit_words = recipe_of(&list);
    json_t *borrowed = earlier_run ? inherit_options(earlier_run, explicit_words) : nullptr;
    json_decref(explicit_words);
    add_recorded_options(&list, borrowed);
    arguments parsed = apply_options(&list);
    parsed.borrowed = borrowed;
    parsed.inputs = argv + optind;
    parsed.input_count = argc - optind;
    check_combination(&parsed, typed.has);
    free(list.all);
    return parsed;
}

arguments arguments_again(const arguments *run, const json_t *typed) {
    option_list list = {};
    add_recorded_options(&list, typed);
    arguments parsed = apply_options(&list);
    parsed.context = run->context;
    parsed.verify = run->verify;
    free(list.all);
    return parsed;
}

void free_arguments(arguments *given) {
    free(given->seeds);
    free(given->channel_weights);
    json_decref(given->recipe);
    json_decref(given->borrowed);
}
