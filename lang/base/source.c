#include "lang/base/source.h"

#include "lang/base/utf8.h"

#include <string.h>

static bool starts_with(const char *bytes, size_t length, const char *mark) {
    return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static uint32_t utf16_unit(const char *bytes, bool big_endian) {
    return (uint32_t)(unsigned char)bytes[!big_endian] << 8 | (unsigned char)bytes[big_endian];
}

static void add_utf16(Text *text, const char *bytes, size_t length, bool big_endian) {
    for (size_t i = 0; i + 2 <= length; i += 2) {
        uint32_t code = utf16_unit(bytes + i, big_endian);
        uint32_t next = i + 4 <= length ? utf16_unit(bytes + i + 2, big_endian) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        }
        utf8_append(text, (code & ~0x7ffu) == 0xd800 ? UTF8_INVALID : code);
    }
    if (length % 2) utf8_append(text, UTF8_INVALID);
}

static Text as_utf8(const char *bytes, size_t length) {
    Text text = {0};
    bool big_endian = starts_with(bytes, length, "\xfe\xff");
    if (big_endian || starts_with(bytes, length, "\xff\xfe"))
        add_utf16(&text, bytes + 2, length - 2, big_endian);
    else if (starts_with(bytes, length, "\xef\xbb\xbf"))
        text_add_bytes(&text, bytes + 3, length - 3);
    else
        text_add_bytes(&text, bytes, length);
    return text;
}

// Turns CRLF and CR into LF, and records where each line starts.
static void split_lines(Source *source) {
    char *text = source->text;
    uint32_t kept = 0;
    array_push(&source->line_starts, 0);
    for (uint32_t i = 0; i < source->length; i++) {
        char byte = text[i];
        if (byte == '\r') {
            byte = '\n';
            if (text[i + 1] == '\n') i++;
        }
        text[kept++] = byte;
        if (byte == '\n') array_push(&source->line_starts, kept);
    }
    text[kept] = '\0';
    source->length = kept;
}

// A file also owns the offset just past its text, where its end is reported.
static uint32_t next_base(const Sources *sources) {
    if (!sources->files.count) return 1;
    const Source *last = array_last(&sources->files);
    return last->base + last->length + 1;
}

const Source *sources_add(Sources *sources, const char *path, const char *bytes, size_t length, bool is_library) {
    Text text = as_utf8(bytes, length);
    uint32_t base = next_base(sources);
    if (text.length >= UINT32_MAX - base) {
        text_free(&text);
        return NULL;
    }
    Source *source = mem_alloc(1, sizeof *source);
    *source =
        (Source){.path = mem_string(path), .length = (uint32_t)text.length, .base = base, .is_library = is_library};
    source->text = text_take(&text);
    split_lines(source);
    array_push(&sources->files, source);
    return source;
}

static Place locate_in(const Source *source, uint32_t index) {
    const uint32_t *starts = source->line_starts.items;
    size_t low = 0, high = source->line_starts.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (starts[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    Place place = {source, (uint32_t)low + 1, 1};
    for (uint32_t i = starts[low]; i < index; i += utf8_decode(source->text + i).length) place.column++;
    return place;
}

Place sources_locate(const Sources *sources, uint32_t offset) {
    for (size_t i = 0; i < sources->files.count; i++) {
        const Source *source = sources->files.items[i];
        if (source_holds(source, offset)) return locate_in(source, offset - source->base);
    }
    return (Place){0};
}

void sources_free(Sources *sources) {
    for (size_t i = 0; i < sources->files.count; i++) {
        Source *source = sources->files.items[i];
        free(source->path);
        free(source->text);
        array_free(&source->line_starts);
        free(source);
    }
    array_free(&sources->files);
}
