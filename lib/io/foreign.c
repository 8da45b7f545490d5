#include "foreign.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "folder.h"
#include "format.h"

static const char BIO_FORMATS[] = "convert it to OME-TIFF with Bio-Formats (bfconvert INPUT "
                                  "out.ome.tif), or save it as TIFF in Fiji";
static const char DCM2NIIX[] =
    "convert it to NIfTI with dcm2niix (dcm2niix -z y FOLDER), or save it as NRRD in 3D Slicer";
static const char SLICER[] = "save it as NRRD or NIfTI in 3D Slicer";
static const char PICTURE[] = "convert it to PNG with ImageMagick (magick INPUT out.png)";

/* A format with no signature, or with one that other files share, goes by its extension. */
static const seg_foreign FILES[] = {
    {"DICOM", DCM2NIIX, 128, "DICM", {".dcm", ".dicom", ".ima"}},
    {"Imaris (HDF5)", BIO_FORMATS, .extensions = {".ims"}},
    {"MINC", "convert it to NIfTI with mnc2nii", .extensions = {".mnc", ".mnc.gz"}},
    {"MATLAB", "export the array as TIFF with imwrite", .magic = "MATLAB ", .extensions = {".mat"}},
    {"HDF5", "save the data set with Python: numpy.save('out.npy', h5py.File(INPUT)[NAME])",
     .magic = "\x89HDF", .extensions = {".h5", ".hdf5"}},
    {"Zeiss CZI", BIO_FORMATS, .magic = "ZISRAWFILE", .extensions = {".czi"}},
    {"Zeiss ZVI", BIO_FORMATS, .extensions = {".zvi"}},
    {"Zeiss Xradia", "export it as TIFF from its own software",
     .extensions = {".txm", ".txrm", ".xrm"}},
    {"Nikon ND2", BIO_FORMATS, .magic = "\xDA\xCE\xBE\x0A", .extensions = {".nd2"}},
    {"Leica LIF", BIO_FORMATS, .extensions = {".lif", ".lof", ".xlef", ".lei"}},
    {"Olympus", BIO_FORMATS, .magic = "OLYMPUSRAWFORMAT",
     .extensions = {".oib", ".oif", ".oir", ".vsi"}},
    {"Gatan DigitalMicrograph", BIO_FORMATS, .extensions = {".dm3", ".dm4"}},
    {"DeltaVision", BIO_FORMATS, 96, "\xA0\xC0", {".dv", ".r3d"}},
    {"ICS", BIO_FORMATS, .extensions = {".ics", ".ids"}},
    {"FITS", BIO_FORMATS, .magic = "SIMPLE  =", .extensions = {".fits"}},
    {"Amira", BIO_FORMATS, .magic = "# AmiraMesh", .extensions = {".am"}},
    {"Philips PAR/REC", DCM2NIIX, .extensions = {".par"}},
    {"FreeSurfer MGH", SLICER, .extensions = {".mgh", ".mgz"}},
    {"VTK", SLICER, .magic = "# vtk DataFile", .extensions = {".vtk", ".vti"}},
    {"GIF", PICTURE, 0, "GIF8", {".gif"}},
    {"WebP", PICTURE, 8, "WEBPVP8", {".webp"}},
    {"JPEG 2000", PICTURE, 4, "jP  \r\n", {".jp2", ".j2k"}},
    {"HEIF or AVIF", PICTURE, .extensions = {".heic", ".heif", ".avif"}},
    {"JPEG XL", PICTURE, .extensions = {".jxl"}},
    {"OpenEXR", PICTURE, 0, "v/1\x01", {".exr"}},
    {"Photoshop", PICTURE, 0, "8BPS", {".psd", ".psb"}},
    {"Targa", PICTURE, .extensions = {".tga"}},
    {"Whole-slide imaging", BIO_FORMATS, .extensions = {".mrxs", ".vms", ".svs", ".ndpi", ".scn"}},
    {"Zeiss LSM", BIO_FORMATS, .extensions = {".lsm"}},
    {"Video", "save its frames with ffmpeg (ffmpeg -i INPUT t%04d.png)",
     .extensions = {".avi", ".mp4", ".mov", ".mkv", ".webm"}},
    {"NumPy's .npz", "unzip it, and pass one of its .npy files", .extensions = {".npz"}},
    {"ZIP", "unzip it first", .magic = "PK\x03\x04"},
    {"Data without a header", "pass the .mhd or .nhdr file that describes it, or write one",
     .extensions = {".raw", ".zraw", ".raw.gz"}},
};

bool seg_is_dicom(const seg_source *source) {
    return SEG_HEAD_IS(source, 128, "DICM");
}

const seg_foreign *seg_foreign_file(const seg_source *source) {
    for (const seg_foreign *each = FILES; each < FILES + sizeof FILES / sizeof *FILES; each++) {
        if (each->magic && seg_head_is(source, each->offset, each->magic, strlen(each->magic)))
            return each;
        for (const char *const *extension = each->extensions; *extension; extension++)
            if (seg_ends_with(source->path, *extension))
                return each;
    }
    return nullptr;
}

const seg_foreign *seg_foreign_folder(const char *path) {
    static const seg_foreign ZARR = {
        .name = "Zarr",
        .advice = "save the array with Python: numpy.save('out.npy', zarr.open(ARRAY)[:])"};
    static const seg_foreign N5 = {.name = "N5", .advice = "open it in Fiji, and save it as TIFF"};
    static const char *const MARKERS[] = {".zarray", ".zgroup", "zarr.json", "attributes.json",
                                          nullptr};
    for (const char *const *marker = MARKERS; *marker; marker++) {
        char file[PATH_MAX];
        (void)snprintf(file, sizeof file, "%s/%s", path, *marker);
        if (access(file, F_OK) == 0)
            return marker[1] ? &ZARR : &N5;
    }
    return nullptr;
}

seg_status seg_refuse_foreign(const seg_foreign *format, seg_io_error *error) {
    return seg_io_fail(error, "%s is not supported: %s", format->name, format->advice);
}

seg_status seg_refuse_vendor_format(const char *name, seg_io_error *error) {
    return seg_refuse_foreign(&(seg_foreign){.name = name, .advice = BIO_FORMATS}, error);
}

int seg_io_detect_image(const char *path, seg_io_error *advice) {
    if (!path)
        return false;
    const seg_foreign *unsupported = seg_is_folder(path) ? seg_foreign_folder(path) : nullptr;
    const seg_format *supported = nullptr;
    seg_source source;
    if (seg_open_source(path, nullptr, &source, nullptr) == SEG_OK) {
        unsupported = seg_foreign_file(&source);
        supported = seg_format_of_content(&source);
        supported = supported ? supported : seg_format_of_name(path);
        seg_close_source(&source);
    }
    /* ZIP has no extension in the table, because spreadsheets and documents share its signature. */
    if (unsupported && (!unsupported->magic || unsupported->extensions[0])) {
        seg_refuse_foreign(unsupported, advice);
        return true;
    }
    if (supported)
        seg_io_say(advice, "it appears to be %s: pass its path as an input", supported->name);
    return supported != nullptr;
}
