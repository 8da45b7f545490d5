#include "paths.h"

#include <segment/io.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"

bool exists(const char *path) {
    struct stat status;
    return path && lstat(path, &status) == 0;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_open_as(const char *path, int descriptor) {
    struct stat named;
    struct stat open;
    return stat(path, &named) == 0 && fstat(descriptor, &open) == 0 &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

bool has_content(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

int find_standard_stream(const char *path) {
    return is_open_as(path, STDOUT_FILENO)   ? STDOUT_FILENO
           : is_open_as(path, STDERR_FILENO) ? STDERR_FILENO
                                             : -1;
}

FILE *open_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : nullptr;
}

const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *folder_of(const char *path) {
    const int length = (int)(last_part(path) - path);
    return length == 0 ? text_of(".") : text_of("%.*s", length > 1 ? length - 1 : 1, path);
}

char *relative_path(const char *folder, const char *path) {
    for (;;) {
        folder += strspn(folder, "/");
        path += strspn(path, "/");
        const size_t length = strcspn(folder, "/");
        if (length == 0 || length != strcspn(path, "/") || strncmp(folder, path, length) != 0)
            break;
        folder += length;
        path += length;
    }
    char *way = text_of("%s", *path || *folder ? path : ".");
    for (; *folder; folder += strspn(folder, "/")) {
        char *longer = text_of(*way ? "../%s" : "..%s", way);
        free(way);
        way = longer;
        folder += strcspn(folder, "/");
    }
    return way;
}

/* The path without trailing slashes, and resolved if it ends in dots, which are no name. */
static char *ending_in_name(const char *path) {
    char *plain = text_of("%s", path);
    for (size_t length = strlen(plain); length > 1 && plain[length - 1] == '/';)
        plain[--length] = '\0';
    const char *name = last_part(plain);
    char *resolved =
        strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ? realpath(plain, nullptr) : nullptr;
    if (!resolved)
        return plain;
    free(plain);
    return resolved;
}

input_name name_of_input(const char *path) {
    char *plain = ending_in_name(path);
    input_name parts = {.folder = text_of("%.*s", (int)(last_part(plain) - plain), plain),
                        .name = text_of("%s", last_part(plain))};
    char *extension = (char *)seg_io_extension(parts.name);
    extension = extension ? extension : strrchr(parts.name, '.');
    if (extension && extension != parts.name && !is_folder(path))
        *extension = '\0';
    char *parent = ending_in_name(*parts.folder ? parts.folder : ".");
    parts.dir = text_of("%s", last_part(parent));
    free(parent);
    free(plain);
    return parts;
}

void free_input_name(input_name *name) {
    free(name->folder);
    free(name->name);
    free(name->dir);
}

char *companion_of(const char *path) {
    const char *extension = seg_io_companion_extension(path);
    return extension ? text_of("%.*s%s", (int)(seg_io_extension(path) - path), path, extension)
                     : nullptr;
}

bool has_placeholder(const char *pattern) {
    return strstr(pattern, "{name}") || strstr(pattern, "{dir}");
}

static bool skip(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

char *fill_in(const char *pattern, const input_name *name) {
    if (!pattern)
        return nullptr;
    char *path = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&path, &length));
    while (*pattern) {
        if (skip(&pattern, "{name}"))
            (void)fputs(name->name, stream);
        else if (skip(&pattern, "{dir}"))
            (void)fputs(name->dir, stream);
        else if (name->frame && skip(&pattern, "{frame}"))
            (void)fputs(name->frame, stream);
        else if (name->shard && skip(&pattern, "{shard}"))
            (void)fputs(name->shard, stream);
        else
            (void)fputc(*pattern++, stream);
    }
    return checked(fclose(stream) == 0 ? path : nullptr);
}

static char *identity_of_existing(const char *path) {
    struct stat status;
    return stat(path, &status) == 0
               ? text_of("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
               : nullptr;
}

/* Folders that are yet to be made are followed by name, so "new/../a.png" is "a.png". */
static char *without_missing_detours(const char *path) {
    char *result = text_of("%s", *path == '/' ? "/." : ".");
    char *parts = text_of("%s", path);
    int missing = 0;
    char *rest = nullptr;
    for (const char *part = strtok_r(parts, "/", &rest); part;
         part = strtok_r(nullptr, "/", &rest)) {
        if (missing > 0 && strcmp(part, "..") == 0) {
            *strrchr(result, '/') = '\0';
            missing--;
        } else if (strcmp(part, ".") != 0) {
            char *longer = text_of("%s/%s", result, part);
            free(result);
            result = longer;
            missing += !is_folder(result);
        }
    }
    free(parts);
    return result;
}

/* `make_key` returns NULL for a path that does not exist. The key of such a path is that of its
 * nearest existing ancestor, and the names from there on. */
static char *make_key_from_ancestor(const char *path, char *(*make_key)(const char *path)) {
    char *key = make_key(path);
    if (key)
        return key;
    char *plain = without_missing_detours(path);
    char *ancestor = text_of("%s", plain);
    char *slash = nullptr;
    while (!(key = make_key(ancestor)) && (slash = strrchr(ancestor, '/')))
        *slash = '\0';
    char *full_key =
        text_of("%s%s", key && strcmp(key, "/") != 0 ? key : "", plain + strlen(ancestor));
    free(key);
    free(ancestor);
    free(plain);
    return full_key;
}

char *identity_of(const char *path) {
    return make_key_from_ancestor(path, identity_of_existing);
}

static char *resolve_existing_path(const char *path) {
    return realpath(path, nullptr);
}

char *resolve_path(const char *path) {
    return make_key_from_ancestor(path, resolve_existing_path);
}

char *resolve_parent(const char *path) {
    char *plain = ending_in_name(path);
    char *parent = folder_of(plain);
    char *resolved_parent = resolve_path(parent);
    char *resolved = text_of("%s/%s", resolved_parent, last_part(plain));
    free(resolved_parent);
    free(parent);
    free(plain);
    return resolved;
}

void make_parent_folders(const char *path) {
    char *copy = text_of("%s", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
    free(copy);
}
