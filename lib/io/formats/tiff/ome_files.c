#include "ome_files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/format.h"
#include "stack.h"

typedef struct seg_ome_file {
    char *path;
    char uuid[SEG_OME_UUID_BYTES];
} seg_ome_file;

static seg_status read_description(const seg_source *source, char **xml, seg_io_error *error) {
    seg_tiff file;
    seg_tiff_chain chain = {};
    seg_status status = seg_tiff_open(source, &file, error);
    if (status == SEG_OK)
        status = seg_tiff_walk(&file, &chain, error);
    if (status == SEG_OK)
        status = seg_tiff_turn_to(&file, chain.directories[0].offset, error);
    if (status == SEG_OK) {
        *xml = strdup(seg_tiff_text(&file, TIFFTAG_IMAGEDESCRIPTION));
        status = *xml ? SEG_OK : seg_io_out_of_memory(error);
    }
    free(chain.directories);
    seg_tiff_close(&file);
    return status;
}

seg_status seg_read_ome_xml(const char *path, char **xml, seg_io_error *error) {
    *xml = nullptr;
    seg_source source;
    seg_status status = seg_open_source(path, nullptr, &source, error);
    if (status != SEG_OK)
        return status;
    if (seg_tiff_format.matches(&source))
        status = read_description(&source, xml, error);
    else if (seg_ome_companion_format.matches(&source))
        status = seg_read_text(&source, xml, error);
    else
        status = seg_io_fail(error, "it is neither a TIFF nor OME-XML");
    seg_close_source(&source);
    return status;
}

/* A file that cannot be read has an empty UUID. Fails only without memory. */
static seg_status read_uuid(const char *path, char uuid[SEG_OME_UUID_BYTES], seg_io_error *error) {
    char *xml = nullptr;
    *uuid = '\0';
    seg_status status = seg_read_ome_xml(path, &xml, nullptr);
    if (status == SEG_OK)
        status = seg_parse_ome_uuid(xml, uuid, nullptr);
    free(xml);
    return status == SEG_ERROR_MEMORY ? seg_io_out_of_memory(error) : SEG_OK;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static seg_status add_file(seg_ome_locator *locator, const char *directory, const char *name,
                           seg_io_error *error) {
    seg_ome_file *file = &locator->files[locator->file_count];
    if (asprintf(&file->path, "%s%s", directory, name) < 0)
        return seg_io_out_of_memory(error);
    locator->file_count++;
    return read_uuid(file->path, file->uuid, error);
}

/* `directory` is empty, or ends in a slash. */
static seg_status add_files(seg_ome_locator *locator, const char *directory, seg_io_error *error) {
    struct dirent **entries = nullptr;
    const int count = scandir(*directory ? directory : ".", &entries, is_visible, alphasort);
    if (count < 0)
        return seg_io_fail_with_errno(error, "cannot list its directory");
    locator->files = calloc((size_t)count + 1, sizeof *locator->files);
    seg_status status = locator->files ? SEG_OK : seg_io_out_of_memory(error);
    for (int i = 0; i < count; i++) {
        if (status == SEG_OK)
            status = add_file(locator, directory, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static seg_status scan_directory(seg_ome_locator *locator, seg_io_error *error) {
    const char *origin = locator->origin->path;
    char *directory = strndup(origin, (size_t)(seg_base_name(origin) - origin));
    const seg_status status =
        directory ? add_files(locator, directory, error) : seg_io_out_of_memory(error);
    free(directory);
    return status;
}

/* `*match` is NULL if no file has the UUID. */
static seg_status find_by_uuid(seg_ome_locator *locator, const char *uuid, const char **match,
                               seg_io_error *error) {
    const seg_status status = locator->files ? SEG_OK : scan_directory(locator, error);
    for (int64_t i = 0; status == SEG_OK && i < locator->file_count; i++) {
        const seg_ome_file *file = &locator->files[i];
        if (strcmp(file->uuid, uuid) != 0)
            continue;
        if (*match)
            return seg_io_fail(error, "its OME-XML refers to %s, which both %s and %s have", uuid,
                               seg_base_name(*match), seg_base_name(file->path));
        *match = file->path;
    }
    return status;
}

static seg_status use_match(const seg_ome_locator *locator, const char *match, char **path,
                            seg_io_error *error) {
    free(*path);
    return seg_locate_companion(locator->origin, seg_base_name(match), path, error);
}

seg_status seg_locate_ome_file(seg_ome_locator *locator, const char *name, const char *uuid,
                               char **path, seg_io_error *error) {
    *path = nullptr;
    const seg_status name_status =
        name ? seg_locate_companion(locator->origin, name, path, error)
             : seg_io_fail(error, "its OME-XML gives no FileName, and no file has the UUID '%s'",
                           uuid);
    if (!*uuid || name_status == SEG_ERROR_MEMORY)
        return name_status;
    char actual[SEG_OME_UUID_BYTES] = "";
    const bool exists = *path && access(*path, F_OK) == 0;
    seg_status status = exists ? read_uuid(*path, actual, error) : SEG_OK;
    if (status != SEG_OK || (exists && (!*actual || strcmp(actual, uuid) == 0)))
        return status;
    const char *match = nullptr;
    status = find_by_uuid(locator, uuid, &match, error);
    if (status != SEG_OK)
        return status;
    if (match)
        return use_match(locator, match, path, error);
    if (exists && locator->trusts_uuids)
        return seg_io_fail(error, "%s belongs to another data set: its UUID is %s, not %s",
                           seg_base_name(*path), actual, uuid);
    return name_status;
}

void seg_free_ome_locator(seg_ome_locator *locator) {
    for (int64_t i = 0; i < locator->file_count; i++)
        free(locator->files[i].path);
    free(locator->files);
}
