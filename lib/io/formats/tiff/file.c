#include "file.h"

#include <stdlib.h>
#include <string.h>

#include "io/parallel.h"

static tmsize_t read_bytes(thandle_t user, void *to, tmsize_t count) {
    seg_tiff *file = user;
    const int64_t at = file->position;
    if (at < 0 || at > file->source->bytes || count > file->source->bytes - at) {
        file->ran_out = true;
        return 0;
    }
    const bool is_small = count < SEG_TIFF_CACHE;
    seg_status status = is_small ? SEG_OK : seg_read_at(file->source, at, to, count, &file->cause);
    if (is_small && (at < file->cached_at || at + count > file->cached_at + file->cached_bytes)) {
        file->cached_at = at;
        file->cached_bytes = seg_least(SEG_TIFF_CACHE, file->source->bytes - at);
        status = seg_read_at(file->source, at, file->cache, file->cached_bytes, &file->cause);
    }
    if (is_small)
        memcpy(to, file->cache + (at - file->cached_at), (size_t)count);
    file->is_damaged |= status != SEG_OK;
    file->position += count;
    return status == SEG_OK ? count : -1;
}

static tmsize_t write_nothing(thandle_t user, void *from, tmsize_t count) {
    return -1;
}

static toff_t seek(thandle_t user, toff_t offset, int whence) {
    seg_tiff *file = user;
    offset += (toff_t)(whence == SEEK_CUR   ? file->position
                       : whence == SEEK_END ? file->source->bytes
                                            : 0);
    file->position = (int64_t)offset;
    return offset;
}

static int close_nothing(thandle_t user) {
    return 0;
}

static toff_t size_of(thandle_t user) {
    return (toff_t)((const seg_tiff *)user)->source->bytes;
}

__attribute__((format(printf, 4, 0))) static int
note_error(TIFF *handle, void *user, const char *module, const char *format, va_list values) {
    seg_tiff *file = user;
    if (!file->is_damaged)
        (void)vsnprintf(file->cause.message, sizeof file->cause.message, format, values);
    file->is_damaged |= file->is_decoding;
    return 1;
}

static bool mentions(const char *format, const char *const *phrases) {
    while (*phrases && !strstr(format, *phrases))
        phrases++;
    return *phrases != nullptr;
}

/* libtiff only warns where it pads a short strip, and where it guesses a strip's length. */
__attribute__((format(printf, 4, 0))) static int
note_warning(TIFF *handle, void *user, const char *module, const char *format, va_list values) {
    static const char *const HARMLESS[] = {"ld-style",         "exceeds expected dimensions",
                                           "progressive",      "ubsampling",
                                           "sampling factors", nullptr};
    static const char *const GUESSES[] = {"Bogus \"StripByteCounts", "Wrong \"StripByteCounts",
                                          nullptr};
    seg_tiff *file = user;
    if (file->is_decoding ? !mentions(format, HARMLESS) : mentions(format, GUESSES)) {
        note_error(handle, user, module, format, values);
        if (!file->is_decoding)
            seg_io_say(&file->cause, "the length of its strips does not fit its size");
        file->is_damaged = true;
    }
    return 1;
}

seg_status seg_tiff_check(const seg_tiff *file, bool succeeded, seg_io_error *error) {
    if (file->ran_out)
        return seg_io_fail(error, "the TIFF is truncated");
    if (succeeded && !file->is_damaged)
        return SEG_OK;
    return seg_io_fail(error, "damaged or truncated TIFF: %s",
                       *file->cause.message ? file->cause.message : "it cannot be decoded");
}

seg_status seg_tiff_open(const seg_source *source, seg_tiff *file, seg_io_error *error) {
    *file = (seg_tiff){.source = source};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return seg_io_out_of_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    /* libtiff walks the whole chain to number a directory that it has not seen. So it is shown a
     * header whose pointer to that chain is zero. */
    const bool is_big = source->head[2] == '+' || source->head[3] == '+';
    memcpy(file->cache, source->head, is_big ? 8 : 4);
    file->cached_bytes = 16;
    /* No mapping, which faults if the file shrinks; no chopped strips; the header alone. */
    file->handle = TIFFClientOpenExt("", "rmch", file, read_bytes, write_nothing, seek,
                                     close_nothing, size_of, nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    file->cached_bytes = 0;
    return seg_tiff_check(file, file->handle != nullptr, error);
}

void seg_tiff_close(seg_tiff *file) {
    if (file->handle)
        TIFFClose(file->handle);
    file->handle = nullptr;
}

seg_status seg_tiff_turn_to(seg_tiff *file, uint64_t directory, seg_io_error *error) {
    file->is_decoding = false;
    file->cause.message[0] = '\0';
    return seg_tiff_check(file, TIFFSetSubDirectory(file->handle, directory), error);
}

/* 0 past the end, which seg_tiff_check reports. */
static uint64_t number_at(seg_tiff *file, uint64_t offset, int bytes) {
    unsigned char digits[sizeof(uint64_t)] = {};
    file->position = (int64_t)offset;
    read_bytes(file, digits, bytes);
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | digits[TIFFIsBigEndian(file->handle) ? i : bytes - 1 - i];
    return value;
}

/* A directory is a count, entries of tag, type, count and value, and the next one's offset. */
typedef struct layout {
    int count_bytes;
    int word;
    uint64_t entry_bytes;
} layout;

static layout layout_of(const seg_tiff *file) {
    return TIFFIsBigTIFF(file->handle) ? (layout){8, 8, 20} : (layout){2, 4, 12};
}

/* Tags are sorted, and this one is the lowest. */
static bool is_preview(seg_tiff *file, uint64_t first_entry) {
    if (number_at(file, first_entry, 2) != TIFFTAG_SUBFILETYPE)
        return false;
    const int bytes = number_at(file, first_entry + 2, 2) == TIFF_SHORT ? 2 : 4;
    return (number_at(file, first_entry + 4 + (uint64_t)layout_of(file).word, bytes) &
            (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/* Parsing each directory is left to the threads that decode them. */
seg_status seg_tiff_walk(seg_tiff *file, seg_tiff_chain *chain, seg_io_error *error) {
    const layout form = layout_of(file);
    *chain = (seg_tiff_chain){};
    for (uint64_t at = number_at(file, (uint64_t)form.word, form.word); at != 0; chain->count++) {
        if (chain->count > 0 && chain->directories[chain->count / 2].offset == at)
            return seg_io_fail(error, "damaged TIFF: its pages form a loop");
        if (chain->count == SEG_TIFF_MAX_PAGES)
            return seg_io_fail(error, "it has more than %d pages", SEG_TIFF_MAX_PAGES);
        if ((chain->count & (chain->count - 1)) == 0) {
            void *longer = reallocarray(chain->directories, 2 * (size_t)chain->count + 1,
                                        sizeof *chain->directories);
            if (!longer)
                return seg_io_out_of_memory(error);
            chain->directories = longer;
        }
        const uint64_t entries = number_at(file, at, form.count_bytes);
        const uint64_t first_entry = at + (uint64_t)form.count_bytes;
        chain->directories[chain->count] = (seg_tiff_directory){at, is_preview(file, first_entry)};
        at = number_at(file, first_entry + entries * form.entry_bytes, form.word);
    }
    if (chain->count == 0)
        return seg_io_fail(error, "the TIFF is truncated: it has no page");
    return seg_tiff_check(file, true, error);
}

uint64_t seg_tiff_tag_count(seg_tiff *file, uint64_t directory, uint16_t tag) {
    const layout form = layout_of(file);
    uint64_t entry = directory + (uint64_t)form.count_bytes;
    for (uint64_t left = number_at(file, directory, form.count_bytes); left > 0 && !file->ran_out;
         left--, entry += form.entry_bytes)
        if (number_at(file, entry, 2) == tag)
            return number_at(file, entry + 4, form.word);
    return 0;
}

const char *seg_tiff_text(const seg_tiff *file, uint32_t tag) {
    const char *text = nullptr;
    return TIFFGetField(file->handle, tag, &text) && text ? text : "";
}
