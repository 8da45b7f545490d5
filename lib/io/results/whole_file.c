#include "whole_file.h"

#include "io/c_locale.h"
#include "io/format.h"

const char *seg_io_name_fault(const char *path, seg_result_file kind) {
    if (!path)
        return "path is NULL";
    const seg_format *format = seg_format_of_name(path);
    switch (kind) {
    case SEG_FILE_LABELS:
        return seg_io_can_write(path)
                   ? nullptr
                   : "the name must end in .png, .tif, .nii.gz, .nii, .nrrd, .mha, .mrc or .npy";
    case SEG_FILE_DISTANCE:
        return seg_io_can_write(path) && seg_format_holds(format, SEG_FLOAT32)
                   ? nullptr
                   : "the name must end in .tif, .nii.gz, .nii, .nrrd, .mha, .mrc or .npy";
    case SEG_FILE_OUTLINES:
        return seg_ends_with(path, ".geojson") || seg_ends_with(path, ".json") ||
                       seg_ends_with(path, ".svg")
                   ? nullptr
                   : "the name must end in .geojson, .json or .svg";
    case SEG_FILE_MESH:
        return seg_ends_with(path, ".ply") || seg_ends_with(path, ".stl")
                   ? nullptr
                   : "the name must end in .ply or .stl";
    case SEG_FILE_PREVIEW:
        return format == &seg_png_format ? nullptr : "the name must end in .png";
    }
    return "kind is no seg_result_file";
}

seg_status seg_write_result(const char *path, seg_result_file kind, seg_stream_writer *write,
                            const void *what, seg_io_error *error) {
    const char *fault = seg_io_name_fault(path, kind);
    if (fault)
        return seg_io_refuse(error, "%s", fault);
    seg_new_file file;
    seg_status status = seg_io_begin_file(path, &file, error);
    if (status != SEG_OK)
        return status;
    const locale_t before = seg_enter_c_locale();
    status = write(file.stream, what, error);
    seg_leave_c_locale(before);
    if (status == SEG_OK && ferror(file.stream))
        status = seg_io_fail_with_errno(error, "cannot write");
    if (status == SEG_OK)
        return seg_io_finish_file(&file, error);
    seg_io_discard_file(&file);
    return status;
}
