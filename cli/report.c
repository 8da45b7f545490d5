#include "report.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "inputs.h"
#include "paths.h"
#include "text.h"

void require_json_text(const char *path) {
    json_t *text = json_string(path);
    if (path && !text)
        usage_error("%s: JSON cannot hold this name, because it is not UTF-8", path);
    json_decref(text);
}

/* A failed write shows when the stream is closed. */
static void write_line(FILE *stream, json_t *line) {
    json_dumpf(checked(line), stream, 0);
    (void)fputc('\n', stream);
    (void)fflush(stream);
    json_decref(line);
}

json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_or_null(int64_t value) {
    return value != SEG_AUTO ? json_integer(value) : json_null();
}

static json_t *real_list(const double *values, int64_t count) {
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, real_or_null(values[i]));
    return list;
}

json_t *size_list(const seg_image *image) {
    return json_pack("[I, I, I]", (json_int_t)image->size[0], (json_int_t)image->size[1],
                     (json_int_t)image->size[2]);
}

json_t *spacing_list(const seg_series *series) {
    return has_spacing(&series->geometry) ? real_list(series->image.spacing, 3) : json_null();
}

static json_t *unit_of(const seg_series *series) {
    return json_pack("s?", seg_unit_name(series->geometry.unit));
}

static void set(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, checked(value));
}

static json_t *seed_list(const seg_options *options) {
    json_t *list = json_array();
    for (const seg_seed *seed = options->seeds; seed < options->seeds + options->seed_count; seed++)
        json_array_append_new(list, json_pack("[I, I, I, f]", (json_int_t)seed->position[0],
                                              (json_int_t)seed->position[1],
                                              (json_int_t)seed->position[2], seed->radius));
    return list;
}

static json_t *list_selected_phases(const seg_options *options) {
    json_t *list = options->selected_phases ? json_array() : json_null();
    for (int phase = 0; phase < options->phases; phase++)
        if (options->selected_phases >> phase & 1)
            json_array_append_new(list, json_integer(phase));
    return list;
}

static json_t *range_or_null(const double range[2]) {
    return isnan(range[0]) && isnan(range[1]) ? json_null() : real_list(range, 2);
}

static json_t *resolved_options(const arguments *given, const task *planned,
                                const seg_series *series, const seg_result *result) {
    const seg_options *options = &given->options;
    json_t *all = json_object();
    set(all, "slices", json_integer(series->image.size[2]));
    set(all, "axes", json_pack("s?", *given->axes ? given->axes : nullptr));
    set(all, "channel", integer_or_null(given->channel));
    set(all, "spacing", spacing_list(series));
    set(all, "roi", json_pack("s?", planned->overlays[ROI]));
    set(all, "init",
        json_string(planned->overlays[START_MASK] ? planned->overlays[START_MASK]
                                                  : START_NAMES[options->start]));
    set(all, "start_threshold", real_or_null(result->start_threshold));
    set(all, "foreground", json_string(FOREGROUND_NAMES[result->foreground]));
    set(all, "smoothing", real_or_null(result->smoothing));
    set(all, "lambda_in", real_or_null(result->lambda_in));
    set(all, "lambda_out", real_or_null(result->lambda_out));
    set(all, "border", json_string(BORDER_NAMES[options->border]));
    set(all, "per_slice", json_boolean(options->per_slice));
    set(all, "phases", json_integer(options->phases));
    set(all, "select_phase", list_selected_phases(options));
    set(all, "local_radius", real_or_null(result->local_radius));
    set(all, "min_contrast", real_or_null(result->min_contrast));
    set(all, "level", real_or_null(options->level));
    set(all, "clamp", range_or_null(result->range));
    set(all, "channel_weights",
        result->channel_weights ? real_list(result->channel_weights, series->image.channels)
                                : json_null());
    set(all, "seeds", seed_list(options));
    set(all, "keep_apart", json_boolean(options->keep_apart));
    set(all, "range", range_or_null(result->threshold_range));
    set(all, "balloon", real_or_null(result->balloon));
    set(all, "edge_map", json_pack("s?", planned->overlays[EDGE_MAP]));
    set(all, "edge_sigma", real_or_null(result->edge_sigma));
    set(all, "edge_threshold", real_or_null(result->edge_threshold));
    set(all, "iterations", integer_or_null(options->iterations));
    set(all, "max_iterations",
        integer_or_null(options->iterations == SEG_AUTO ? options->max_iterations : SEG_AUTO));
    const seg_object_options *objects = &given->objects;
    set(all, "fill_holes", json_boolean(objects->fill_holes));
    set(all, "connectivity", json_integer(objects->connectivity));
    set(all, "split", json_boolean(objects->split));
    set(all, "min_size", json_integer(objects->min_size));
    set(all, "largest", objects->largest > 0 ? json_integer(objects->largest) : json_null());
    set(all, "mesh_smoothing", json_integer(given->mesh_smoothing));
    return all;
}

static json_t *phase_list(const seg_result *result) {
    json_t *list = json_array();
    for (int label = 0; label < result->phases; label++)
        json_array_append_new(list, json_pack("{s: I, s: o}", "count",
                                              (json_int_t)result->phase_voxels[label], "mean",
                                              real_or_null(result->phase_means[label])));
    return list;
}

static const char *if_any(const hash *digest) {
    return digest->digits[0] ? digest->digits : nullptr;
}

static json_t *file_hashes(const frame_outcome *done) {
    json_t *all = json_pack("{s: s*}", "measure", if_any(&done->rows_hash));
    for (int i = 0; i < OVERLAY_COUNT; i++)
        if (if_any(&done->overlay_hashes[i]))
            set(all, OVERLAY_NAMES[i], json_string(done->overlay_hashes[i].digits));
    for (product kind = 0; kind < MASK; kind++)
        if (if_any(&done->product_hashes[kind]))
            set(all, PRODUCT_NAMES[kind], json_string(done->product_hashes[kind].digits));
    return all;
}

static json_t *result_paths(const arguments *given, const task *planned, int64_t frame) {
    json_t *all = json_pack("{s: s*}", "measure", planned->table_name);
    for (product kind = 0; kind < MASK; kind++) {
        char *path =
            planned->files[kind].path ? path_of_frame(given, planned, kind, frame) : nullptr;
        if (path)
            set(all, PRODUCT_NAMES[kind], json_string(path));
        free(path);
    }
    return all;
}

static bool has_absolute_path(const task *planned) {
    bool has_one = *planned->input == '/' || (planned->table_name && *planned->table_name == '/');
    for (int i = 0; i < OVERLAY_COUNT; i++)
        has_one |= planned->overlays[i] && *planned->overlays[i] == '/';
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        has_one |= planned->files[kind].path && *planned->files[kind].path == '/';
    return has_one;
}

/* With these the paths can be followed from the report, wherever it has moved with the data. */
static void set_places(json_t *line, const task *planned) {
    const listing *report = planned->listings[REPORT];
    char *folder = folder_of(report->path);
    char *real_folder = report->file.path ? realpath(folder, nullptr) : nullptr;
    char *working = realpath(".", nullptr);
    char *base = real_folder && working ? relative_path(real_folder, working) : nullptr;
    json_object_set_new(line, "base", json_string(base));
    if (real_folder && has_absolute_path(planned))
        json_object_set_new(line, "folder", json_string(*folder == '/' ? folder : real_folder));
    free(base);
    free(working);
    free(real_folder);
    free(folder);
}

static json_t *frame_line(const arguments *given, const task *planned, const outcome *all,
                          int64_t frame) {
    static const char *const STOPS[] = {
        [SEG_STOP_CONVERGED] = "converged", [SEG_STOP_CYCLE] = "cycle", [SEG_STOP_LIMIT] = "limit"};
    const seg_series *series = &all->series;
    const frame_outcome *done = &all->frames[frame];
    const seg_result *result = &done->result;
    json_t *warnings = json_array();
    for (const char *const *warning = done->warnings; *warning; warning++)
        json_array_append_new(warnings, json_string(*warning));
    json_t *line = json_object();
    set(line, "format", json_integer(REPORT_FORMAT));
    set(line, "version", json_string(seg_version()));
    set(line, "input", json_string(planned->input));
    set(line, "frame", json_integer(frame));
    set(line, "frames", json_integer(series->frames));
    set(line, "input_hash", json_string(done->input_hash.digits));
    set(line, "size", size_list(&series->image));
    set(line, "channels", json_integer(series->image.channels));
    set(line, "type", json_string(seg_type_name(series->image.type)));
    set(line, "output", json_string(planned->files[MASK].path));
    set(line, "mask_hash", json_string(done->product_hashes[MASK].digits));
    set(line, "model", json_string(seg_model_name(given->options.model)));
    set(line, "revision", json_integer(result->revision));
    set(line, "arguments", json_incref(given->recipe));
    set(line, "options", resolved_options(given, planned, series, result));
    set(line, "results", result_paths(given, planned, frame));
    set(line, "file_hashes", file_hashes(done));
    set_places(line, planned);
    set(line, "iterations", json_integer(result->iterations));
    set(line, "stop", json_string(STOPS[result->stop]));
    set(line, "foreground_voxels", json_integer(result->foreground_voxels));
    set(line, "roi_voxels", json_integer(result->roi_voxels));
    set(line, "excluded_voxels",
        json_pack("[I, I]", (json_int_t)result->excluded_voxels[0],
                  (json_int_t)result->excluded_voxels[1]));
    set(line, "fraction",
        real_or_null((double)result->foreground_voxels / (double)result->roi_voxels));
    set(line, "volume", real_or_null(result->volume));
    set(line, "unit", unit_of(series));
    set(line, "phases", phase_list(result));
    if (given->finds_objects || given->options.keep_apart)
        set(line, "objects",
            json_integer(given->finds_objects ? done->object_count : result->objects));
    set(line, "noise", real_or_null(result->noise));
    set(line, "contrast", real_or_null(result->contrast));
    if (done->energies)
        set(line, "energy", json_incref(done->energies));
    set(line, "warnings", warnings);
    set(line, "device", json_string(DEVICE_NAMES[result->device]));
    set(line, "seconds", json_real(done->seconds));
    return line;
}

static json_t *error_line(const char *path, const char *error) {
    json_t *message = json_string(error);
    return json_pack("{s: i, s: s, s: s, s: o}", "format", REPORT_FORMAT, "version", seg_version(),
                     "input", path, "error",
                     message ? message : json_string("a file whose name is not UTF-8 is at fault"));
}

char *report_lines(const arguments *given, const task *planned, const outcome *done) {
    char *text = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&text, &length));
    if (done->error)
        write_line(stream, error_line(planned->input, done->error));
    for (int64_t frame = 0; !done->error && frame < done->series.frames; frame++)
        write_line(stream, frame_line(given, planned, done, frame));
    return checked(fclose(stream) == 0 ? text : nullptr);
}

/* Adding zero turns -0 into 0. */
static json_t *vector_list(const double vector[3]) {
    return real_list((double[]){vector[0] + 0.0, vector[1] + 0.0, vector[2] + 0.0}, 3);
}

void write_info_line(FILE *stream, const char *path, const seg_series *series) {
    const seg_geometry *geometry = &series->geometry;
    json_t *line = json_object();
    set(line, "input", json_string(path));
    set(line, "size", size_list(&series->image));
    set(line, "channels", json_integer(series->image.channels));
    set(line, "frames", json_integer(series->frames));
    set(line, "type", json_string(seg_type_name(series->image.type)));
    set(line, "spacing", spacing_list(series));
    set(line, "unit", unit_of(series));
    if (geometry->is_placed) {
        set(line, "origin", vector_list(geometry->origin));
        set(line, "direction",
            json_pack("[o, o, o]", vector_list(geometry->direction[0]),
                      vector_list(geometry->direction[1]), vector_list(geometry->direction[2])));
    }
    set_statistics(line, series);
    write_line(stream, line);
}
