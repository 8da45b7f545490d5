/* Bruker SkyScan reconstructions: NAME_rec0001.bmp and so on, NAME_rec.log and NAME_rec_spr.bmp. */
#ifndef SEG_SKYSCAN_H
#define SEG_SKYSCAN_H

#include "array.h"

/* Whether this names the shadow projection that is saved beside the slices. */
bool seg_is_skyscan_projection(const char *path);

/* Sets the spacing of `slice` from the log's text, unless that describes another image size. */
seg_status seg_parse_skyscan_log(const char *text, seg_array *slice, seg_io_error *error);

/* The same from the log of `slice_path`, if one exists. `slice` has passed seg_arrange. */
seg_status seg_read_skyscan_spacing(const char *slice_path, seg_array *slice, seg_io_error *error);

#endif
