/* Writes an input's files, unless something of the user's is in the way. --verify writes none. Each
 * function returns an error's text, to be freed, or NULL. */
#ifndef CLI_STORE_H
#define CLI_STORE_H

#include "plan.h"
#include "samples.h"

/* Dense, with the size, frames and geometry of `like`. Its samples are for give_memory. */
char *make_room_for(const seg_series *like, seg_type type, seg_series *series);

typedef struct series_update {
    bool is_changed; /* voxels were written that the file did not hold */
    /* To be freed: the non-zero voxels of each frame before. NULL if no file had that size. */
    int64_t *previous_voxel_counts;
} series_update;

/* `update` may be NULL. */
char *store_series(const arguments *given, const planned_file *file, const seg_series *series,
                   seg_content content, series_update *update);

typedef seg_status file_writer(const char *path, const void *what, seg_io_error *error);

/* Also gives the hash of the file's bytes, if a report needs it. */
char *store_file(const arguments *given, const char *path, bool is_derived, file_writer *write,
                 const void *what, hash *written);

seg_content content_of_mask(const arguments *given);

typedef struct stored_series {
    hash *hashes;      /* of each frame, to be freed. NULL unless it has as many voxels as `like` */
    bool has_geometry; /* as far as its format holds that of `like` */
    bool has_spacing;
} stored_series;

/* `voxel_counts` may be NULL. Otherwise it is allocated and filled if `hashes` is. */
stored_series read_stored(const arguments *given, const char *path, const seg_series *like,
                          seg_content content, int64_t **voxel_counts);

#endif
