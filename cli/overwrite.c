#include "overwrite.h"

#include "paths.h"
#include "recognize.h"

[[noreturn]] static void reject_overwrite(const char *option, const char *path) {
    usage_error("%s exists and is not a file that --%s writes: pass --force to replace it", path,
                option);
}

static void check_listing(const arguments *args, const listing *list) {
    if (find_standard_stream(list->path) >= 0)
        return;
    const listing_content content = classify_listing(list->path, list->is_table);
    /* --force is for replacing masks, and must not cost the rows of the others. */
    if (content == CONTENT_EDITED_TABLE)
        usage_error("%s has another header than --measure writes, so its rows cannot be kept: "
                    "rename it, or give --measure another name",
                    list->path);
    if (content == CONTENT_UNRELATED && !args->force)
        reject_overwrite(list->is_table ? "measure" : "report", list->path);
}

static void check_product(const arguments *args, const planned_file *file, product kind) {
    seg_io_error error = {""};
    if (!file->path || file->is_derived || !has_content(file->path) ||
        is_output_of_kind(args, file->path, kind, &error))
        return;
    if (*error.message)
        usage_error("%s exists and cannot be read (%s): pass --force to replace it", file->path,
                    error.message);
    reject_overwrite(PRODUCT_NAMES[kind], file->path);
}

void check_overwrites(const arguments *args, const plan *planned) {
    for (const task *each = planned->tasks; each < planned->tasks + planned->count; each++) {
        for (product kind = 0; !args->force && kind < PRODUCT_COUNT; kind++)
            check_product(args, &each->files[kind], kind);
        for (int kind = 0; kind < LISTING_COUNT; kind++)
            if (is_first_user_of_listing(each, kind))
                check_listing(args, each->listings[kind]);
    }
}
