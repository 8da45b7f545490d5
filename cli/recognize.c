#include "recognize.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "inputs.h"
#include "paths.h"
#include "sample_patterns.h"
#include "table.h"

enum { HEAD_BYTES = 512 };

/* How the writers of lib/io/results begin their files, as patterns for fnmatch. */
static const struct {
    product kind;
    const char *pattern;
} SIGNATURES[] = {
    {CONTOURS, "{\"type\":\"FeatureCollection\",\"features\":\\[\n]}\n"},
    {CONTOURS, "{\"type\":\"FeatureCollection\",\"features\":\\[\n{\"type\":\"Feature\","
               "\"geometry\":{\"type\":\"*Polygon\",\"coordinates\":*"},
    {CONTOURS, "<svg *>\n<g fill=\"#e00\" fill-opacity=\"0.2\" fill-rule=\"evenodd\" *"},
    {MESH, "ply\nformat binary_little_endian 1.0\ncomment libsegment*"},
    {MESH, "libsegment"},
    {MESH, "libsegment UNIT=*"},
    {MESH, "libsegment SPACE=LPS"},
};

/* A preview's pixels can be any colour image's, so its encoding identifies it: 8-bit RGB, then an
 * sRGB chunk and no other metadata, then a zlib stream at the level of PNG_IMAGE_FLAG_FAST. */
static bool has_preview_encoding(const char head[HEAD_BYTES]) {
    return memcmp(head, "\x89PNG", 4) == 0 && memcmp(head + 24, "\x08\x02\0\0\0", 5) == 0 &&
           memcmp(head + 37, "sRGB", 4) == 0 && memcmp(head + 50, "IDAT\x78\x5E", 6) == 0;
}

static bool has_signature(const char *path, product kind) {
    char head[HEAD_BYTES + 1] = "";
    FILE *file = open_regular_file(path);
    if (!file)
        return false;
    (void)!fread(head, 1, HEAD_BYTES, file);
    (void)fclose(file);
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++)
        if (SIGNATURES[i].kind == kind && fnmatch(SIGNATURES[i].pattern, head, 0) == 0)
            return true;
    return kind == PREVIEW && has_preview_encoding(head);
}

static bool has_samples_of_kind(const arguments *args, const char *path, product kind,
                                seg_io_error *error) {
    /* .npy does not label its axes, so frames or a narrow x axis may be read as channels. */
    static const char *const AXES[] = {nullptr, "zyx", "tzyx"};
    const size_t attempts = fnmatch("*.npy", path, FNM_CASEFOLD) == 0 ? 3 : 1;
    seg_read_options options = read_options(args);
    for (size_t i = 0; i < attempts; i++) {
        options.axes = AXES[i];
        seg_series series;
        if (seg_io_read_series(path, &options, &series, i == 0 ? error : nullptr) != SEG_OK)
            continue;
        const bool is_scalar = series.image.channels == 1;
        const bool matches =
            is_scalar && (kind == LABELS     ? is_label_image(&series)
                          : kind == DISTANCE ? is_distance_map(&series)
                                             : is_mask_image(&series, args->options.keep_apart));
        seg_io_free(&series.image);
        if (is_scalar)
            return matches;
    }
    return false;
}

bool is_output_of_kind(const arguments *args, const char *path, product kind, seg_io_error *error) {
    return is_for_one_frame(kind) ? has_signature(path, kind)
                                  : has_samples_of_kind(args, path, kind, error);
}

static listing_content classify_header(const char *line) {
    char *expected = format_table_header(count_channels(count_columns(line)));
    const size_t length = strcspn(line, "\r\n");
    const bool is_expected = length + 1 == strlen(expected) &&
                             strncmp(line, expected, length) == 0 &&
                             strcmp(line + length + (line[length] == '\r'), "\n") == 0;
    free(expected);
    if (is_expected)
        return CONTENT_RECORDS;
    return fnmatch("*input*frame*label*voxels*", line, 0) == 0 ? CONTENT_EDITED_TABLE
                                                               : CONTENT_UNRELATED;
}

static listing_content classify_report_line(const char *text) {
    json_t *line = json_loads(text, 0, nullptr);
    const bool is_line = json_is_integer(json_object_get(line, "format")) &&
                         json_is_string(json_object_get(line, "version")) &&
                         json_is_string(json_object_get(line, "input"));
    json_decref(line);
    return is_line ? CONTENT_RECORDS : CONTENT_UNRELATED;
}

/* One valid line makes a report, so that a damaged first line does not cost the others. */
listing_content classify_listing(const char *path, bool is_table) {
    if (!has_content(path))
        return CONTENT_NONE;
    FILE *file = open_regular_file(path);
    if (!file)
        return CONTENT_UNREADABLE;
    listing_content content = CONTENT_UNRELATED;
    char *line = nullptr;
    size_t capacity = 0;
    while (content == CONTENT_UNRELATED && getline(&line, &capacity, file) > 0) {
        content = is_table ? classify_header(line) : classify_report_line(line);
        if (is_table)
            break;
    }
    content = ferror(file) ? CONTENT_UNREADABLE : content;
    free(line);
    (void)fclose(file);
    return content;
}
