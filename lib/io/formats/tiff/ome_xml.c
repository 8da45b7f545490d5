#include "ome_xml.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "io/geometry.h"

typedef struct parsing {
    XML_Parser parser;
    seg_ome *ome;
    bool in_run;
    bool in_uuid;
    bool lacks_memory;
    bool stops_at_root;
} parsing;

/* A * in `pattern` stands for the axis's letter. */
static const char *attribute(const char **attributes, const char *pattern, int axis) {
    char name[32];
    const char *mark = strchr(pattern, '*');
    if (mark)
        (void)snprintf(name, sizeof name, "%.*s%c%s", (int)(mark - pattern), pattern,
                       SEG_OME_LETTERS[axis], mark + 1);
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], mark ? name : pattern) == 0)
            return attributes[1];
    return nullptr;
}

static int64_t integer(const char *text, int64_t otherwise) {
    return text ? strtoll(text, nullptr, 10) : otherwise;
}

static double number(const char *text) {
    return text ? strtod(text, nullptr) : 0;
}

static char *copy_of(parsing *state, const char *text) {
    char *copy = text ? strdup(text) : nullptr;
    state->lacks_memory |= text && !copy;
    return copy;
}

/* Room for one more, cleared. NULL without memory. */
static void *append(parsing *state, void **items, int64_t *count, size_t size) {
    if ((*count & (*count - 1)) == 0) {
        void *longer = reallocarray(*items, 2 * (size_t)*count + 1, size);
        state->lacks_memory |= !longer;
        if (!longer)
            return nullptr;
        *items = longer;
    }
    return memset((char *)*items + (size_t)(*count)++ * size, 0, size);
}

static void add_image(parsing *state, const char **attributes) {
    void *images = state->ome->images;
    seg_ome_image *image = append(state, &images, &state->ome->image_count, sizeof *image);
    state->ome->images = images;
    if (!image)
        return;
    for (int axis = 0; axis < SEG_OME_AXES; axis++)
        image->size[axis] = integer(attribute(attributes, "Size*", axis), 1);
    const char *order = attribute(attributes, "DimensionOrder", 0);
    (void)snprintf(image->order, sizeof image->order, "%s", order ? order : "");
    seg_geometry *geometry = &image->geometry;
    for (int axis = 0; axis < 3; axis++) {
        const char *name = attribute(attributes, "PhysicalSize*Unit", axis);
        const seg_unit unit = name ? seg_unit_named(name) : SEG_UNIT_MICROMETRE;
        geometry->unit = axis == 0 ? unit : geometry->unit;
        geometry->spacing[axis] =
            seg_in_unit(number(attribute(attributes, "PhysicalSize*", axis)), unit, geometry->unit);
    }
    geometry->frame_seconds = number(attribute(attributes, "TimeIncrement", 0)) *
                              seg_seconds_in(attribute(attributes, "TimeIncrementUnit", 0));
}

static void add_run(parsing *state, const char **attributes) {
    void *runs = state->ome->runs;
    seg_ome_run *run = append(state, &runs, &state->ome->run_count, sizeof *run);
    state->ome->runs = runs;
    state->in_run = run != nullptr;
    if (!run)
        return;
    run->image = state->ome->image_count - 1;
    for (int axis = SEG_OME_Z; axis < SEG_OME_AXES; axis++)
        run->first[axis] = integer(attribute(attributes, "First*", axis), 0);
    const char *directory = attribute(attributes, "IFD", 0);
    const char *count = attribute(attributes, "PlaneCount", 0);
    run->directory = integer(directory, 0);
    run->count =
        integer(count ? count : attribute(attributes, "NumPlanes", 0), directory ? 1 : SEG_AUTO);
}

/* The stage's position at the first plane. */
static void take_position(const char **attributes, seg_geometry *geometry) {
    for (int axis = SEG_OME_Z; axis < SEG_OME_AXES; axis++)
        if (integer(attribute(attributes, "The*", axis), 0) != 0)
            return;
    if (!attribute(attributes, "Position*", SEG_OME_X))
        return;
    seg_place_at_zero(geometry);
    for (int axis = 0; axis < 3; axis++)
        geometry->origin[axis] = seg_in_unit(
            number(attribute(attributes, "Position*", axis)),
            seg_unit_named(attribute(attributes, "Position*Unit", axis)), geometry->unit);
}

static bool is_named(const char *element, const char *name) {
    const char *colon = strrchr(element, ':');
    return strcmp(colon ? colon + 1 : element, name) == 0;
}

static void copy_uuid(const char **attributes, char uuid[SEG_OME_UUID_BYTES]) {
    const char *text = attribute(attributes, "UUID", 0);
    (void)snprintf(uuid, SEG_OME_UUID_BYTES, "%s", text ? text : "");
}

static void begin_element(void *user, const char *element, const char **attributes) {
    parsing *state = user;
    seg_ome *ome = state->ome;
    if (is_named(element, "OME") && !*ome->uuid) {
        copy_uuid(attributes, ome->uuid);
    } else if (is_named(element, "BinaryOnly") && !ome->metadata_file) {
        ome->metadata_file = copy_of(state, attribute(attributes, "MetadataFile", 0));
        copy_uuid(attributes, ome->metadata_uuid);
    } else if (is_named(element, "Pixels")) {
        add_image(state, attributes);
    } else if (is_named(element, "TiffData") && ome->image_count > 0) {
        add_run(state, attributes);
    } else if (is_named(element, "Plane") && ome->image_count > 0) {
        take_position(attributes, &ome->images[ome->image_count - 1].geometry);
    } else if (is_named(element, "UUID") && state->in_run && !ome->runs[ome->run_count - 1].file) {
        ome->runs[ome->run_count - 1].file = copy_of(state, attribute(attributes, "FileName", 0));
        state->in_uuid = true;
    }
    ome->folds_axis_into_z |= is_named(element, "ModuloAlongZ");
    if (state->lacks_memory || state->stops_at_root)
        XML_StopParser(state->parser, false);
}

static void end_element(void *user, const char *element) {
    parsing *state = user;
    state->in_uuid = false;
    state->in_run &= !is_named(element, "TiffData");
}

static void take_text(void *user, const char *text, int length) {
    const parsing *state = user;
    if (!state->in_uuid)
        return;
    seg_ome_run *run = &state->ome->runs[state->ome->run_count - 1];
    for (size_t used = strlen(run->uuid); length > 0 && used + 1 < sizeof run->uuid;
         length--, text++)
        if (*text > ' ')
            run->uuid[used++] = *text;
}

/* OME-XML has none, and entities are how a small document is made to fill memory. */
static void refuse_doctype(void *user, const char *name, const char *system_id,
                           const char *public_id, int has_subset) {
    XML_StopParser(((parsing *)user)->parser, false);
}

static seg_status parse_document(const char *xml, bool stops_at_root, seg_ome *ome,
                                 seg_io_error *error) {
    *ome = (seg_ome){};
    parsing state = {
        .parser = XML_ParserCreate(nullptr), .ome = ome, .stops_at_root = stops_at_root};
    if (!state.parser)
        return seg_io_out_of_memory(error);
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(state.parser, take_text);
    XML_SetStartDoctypeDeclHandler(state.parser, refuse_doctype);
    const bool is_parsed =
        XML_Parse(state.parser, xml, (int)strnlen(xml, INT_MAX), true) == XML_STATUS_OK;
    const seg_status status = state.lacks_memory ? seg_io_out_of_memory(error)
                              : is_parsed
                                  ? SEG_OK
                                  : seg_io_fail(error, "its OME-XML is damaged: %s",
                                                XML_ErrorString(XML_GetErrorCode(state.parser)));
    XML_ParserFree(state.parser);
    return status;
}

seg_status seg_parse_ome(const char *xml, seg_ome *ome, seg_io_error *error) {
    return parse_document(xml, false, ome, error);
}

seg_status seg_parse_ome_uuid(const char *xml, char uuid[SEG_OME_UUID_BYTES], seg_io_error *error) {
    seg_ome root;
    const seg_status status = parse_document(xml, true, &root, nullptr);
    memcpy(uuid, root.uuid, sizeof root.uuid);
    seg_free_ome(&root);
    return status == SEG_ERROR_MEMORY ? seg_io_out_of_memory(error) : SEG_OK;
}

void seg_free_ome(seg_ome *ome) {
    for (int64_t i = 0; i < ome->run_count; i++)
        free(ome->runs[i].file);
    free(ome->runs);
    free(ome->images);
    free(ome->metadata_file);
    *ome = (seg_ome){};
}
