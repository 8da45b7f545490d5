#include "gather.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "text.h"
#include "uses.h"

static void append(path_list *list, char *path) {
    list->paths = with_room_for_one_more(list->paths, (size_t)list->count, sizeof path);
    list->paths[list->count++] = path;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* A header stands for the .img file beside it. */
static bool has_input_extension(const char *name) {
    const char *extension = seg_io_extension(name);
    return extension && strncasecmp(extension, ".img", 4) != 0;
}

/* Names the images among `skipped`, except the data files of the inputs from `first_input` on. */
static void report_skipped_images(const path_list *skipped, const path_list *inputs,
                                  int first_input) {
    use_list reads = {};
    for (int i = 0; i < skipped->count; i++) {
        seg_io_error advice;
        if (!seg_io_detect_image(skipped->paths[i], &advice))
            continue;
        if (first_input < inputs->count) { /* only once, and only if needed: it opens each input */
            for (; first_input < inputs->count; first_input++)
                add_reads(&reads, inputs->paths[first_input]);
            sort_uses(&reads);
        }
        if (!find_use(&reads, skipped->paths[i]))
            (void)fprintf(stderr, "segment-cli: %s: skipped: %s\n", skipped->paths[i],
                          advice.message);
    }
    free_uses(&reads);
}

static void add_directory(path_list *list, const char *directory) {
    struct dirent **entries = nullptr;
    const int count = scandir(directory, &entries, is_visible, versionsort);
    if (count < 0)
        usage_error("--each %s: %s", directory, strerror(errno));
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    const int first_input = list->count;
    path_list skipped = {};
    for (int i = 0; i < count; i++) {
        append(has_input_extension(entries[i]->d_name) ? list : &skipped,
               text_of("%s%s%s", directory, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    report_skipped_images(&skipped, list, first_input);
    free_paths(&skipped);
    if (list->count == first_input)
        usage_error("--each %s: it holds no image file in a supported format", directory);
}

static void add_input(const arguments *given, path_list *list, const char *path) {
    if (given->each && is_folder(path))
        add_directory(list, path);
    else
        append(list, text_of("%s", path));
}

/* Editors and spreadsheets add a byte order mark, spaces and quotes. A file of that name wins. */
static char *path_in_line(char *line) {
    line += strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    if (exists(line))
        return line;
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t", line[length - 1]))
        line[--length] = '\0';
    if (length >= 2 && *line == '"' && line[length - 1] == '"') {
        line[length - 1] = '\0';
        line++;
    }
    return line;
}

static void add_listed(const arguments *given, path_list *list) {
    FILE *file = strcmp(given->list, "-") == 0 ? stdin : fopen(given->list, "re");
    if (!file)
        usage_error("--list %s: %s", given->list, strerror(errno));
    char *text = nullptr;
    size_t room = 0;
    const ssize_t length = getdelim(&text, &room, '\0', file);
    if (ferror(file))
        usage_error("--list %s: %s", given->list, strerror(errno));
    if (length > 0 && text[length - 1] == '\0')
        usage_error("--list %s is no plain text: save it as UTF-8, with one path a line",
                    given->list);
    char *rest = nullptr;
    for (char *line = length > 0 ? strtok_r(text, "\r\n", &rest) : nullptr; line;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        const char *path = path_in_line(line);
        if (*path && (*path != '#' || exists(path)))
            add_input(given, list, path);
    }
    free(text);
    (void)fclose(file);
}

path_list gather_inputs(const arguments *given) {
    path_list list = {};
    for (int i = 0; i < given->input_count; i++)
        add_input(given, &list, given->inputs[i]);
    if (given->list)
        add_listed(given, &list);
    if (list.count == 0)
        usage_error("no input was given");
    return list;
}

void free_paths(path_list *list) {
    for (int i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
}
