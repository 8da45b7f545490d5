/* Finds the files of an OME-TIFF data set, by name and by UUID. */
#ifndef SEG_OME_FILES_H
#define SEG_OME_FILES_H

#include "io/source.h"
#include "ome_xml.h"

typedef struct seg_ome_locator {
    const seg_source *origin; /* names are relative to its directory */
    /* Whether a file whose UUID contradicts the document is rejected. Hand-written companion files
     * often have UUIDs that no file has. */
    bool trusts_uuids;
    /* The UUIDs of the files in that directory, which is scanned when a name first fails. */
    struct seg_ome_file *files;
    int64_t file_count;
} seg_ome_locator;

/* Sets `*path`, to be freed, to the file with that UUID, or else to the one with that name. `name`
 * may be NULL and `uuid` empty. The file need not exist. */
seg_status seg_locate_ome_file(seg_ome_locator *locator, const char *name, const char *uuid,
                               char **path, seg_io_error *error);
void seg_free_ome_locator(seg_ome_locator *locator);

/* A TIFF's description, or a companion file's text. Free `*xml` after a failure too. */
seg_status seg_read_ome_xml(const char *path, char **xml, seg_io_error *error);

#endif
