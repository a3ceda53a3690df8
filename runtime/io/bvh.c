#include "runtime/io/bvh.h"

#include "runtime/io/scanner.h"
#include "runtime/rig/clip.h"

#include <string.h>

// A channel is its TrackPart times 3, plus its axis.
static const char *const channel_names[] = {"Xposition", "Yposition", "Zposition", "Xrotation", "Yrotation",
                                            "Zrotation", "Xscale",    "Yscale",    "Zscale"};

typedef struct {
    int joint, kind;
} Column;

typedef struct {
    Scanner scanner;
    Text *warnings;
    Skeleton *skeleton;
    ARRAY(Column) columns;
    ARRAY(float) numbers; // by frame, then by column
    size_t frame_count;
    double frame_time;
} Reader;

// The columns of one joint.
typedef struct {
    size_t first, end;
} Columns;

static bool expect(Scanner *scanner, const char *word, const char *wanted) {
    return scan_if_next_word(scanner, word) || scanner_expected(scanner, wanted);
}

static bool read_offset(Scanner *scanner, Vec3 *offset) {
    float v[3];
    if (!expect(scanner, "OFFSET", "`OFFSET`") || !scan_floats(scanner, v, 3)) return false;
    *offset = (Vec3){v[0], v[1], v[2]};
    return true;
}

// A name runs to the end of the line or to a brace, and may have spaces. Passes the brace.
static char *read_name(Scanner *scanner) {
    scan_line_is_over(scanner);
    Word name = {scanner->at, 0};
    while (!scan_line_is_over(scanner) && *scanner->at != '{') {
        while (!scanner_is_between_words(scanner) && *scanner->at != '{') scanner->at++;
        name.length = (size_t)(scanner->at - name.chars);
    }
    if (!scan_to_word(scanner) || *scanner->at != '{') {
        scanner_expected(scanner, "`{`");
        return NULL;
    }
    scanner->at++;
    return name.length ? word_string(name) : mem_string("joint");
}

static bool read_channels(Reader *reader, int joint) {
    Scanner *scanner = &reader->scanner;
    int64_t count;
    if (!scan_if_next_word(scanner, "CHANNELS")) return true;
    if (!scan_to_word(scanner) || !scan_if_integer(scanner, &count) || count < 0)
        return scanner_expected(scanner, "the number of channels");
    for (int64_t i = 0; i < count; i++) {
        size_t kind = 0;
        while (kind < COUNT_OF(channel_names) && !scan_if_next_word(scanner, channel_names[kind])) kind++;
        if (kind == COUNT_OF(channel_names)) return scanner_expected(scanner, "a channel such as `Xrotation`");
        array_push(&reader->columns, (Column){joint, (int)kind});
    }
    return true;
}

// Reads up to the joint's children, and makes it the `open` one.
static bool open_joint(Reader *reader, int *open) {
    char *written = read_name(&reader->scanner);
    if (!written) return false;
    Text name = {0};
    text_add(&name, written);
    while (skeleton_find(reader->skeleton, text_chars(&name)) != NO_JOINT)
        text_format(&name, "_%zu", reader->skeleton->joints.count);
    if (strcmp(written, text_chars(&name)) != 0)
        text_format(reader->warnings, "another joint is named `%s`, so this one is `%s`\n", written, text_chars(&name));
    *open = skeleton_add(reader->skeleton, text_chars(&name), *open, TRS_IDENTITY);
    text_free(&name);
    free(written);
    return read_offset(&reader->scanner, &reader->skeleton->joints.items[*open].rest.translate) &&
           read_channels(reader, *open);
}

static bool read_end_site(Scanner *scanner, Vec3 *tip) {
    char *name = read_name(scanner);
    bool ok = name && read_offset(scanner, tip) && expect(scanner, "}", "`}`");
    free(name);
    return ok;
}

static bool read_hierarchy(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    int open = NO_JOINT;
    bool ok =
        expect(scanner, "HIERARCHY", "`HIERARCHY`") && expect(scanner, "ROOT", "`ROOT`") && open_joint(reader, &open);
    while (ok) {
        if (scan_if_next_word(scanner, open == NO_JOINT ? "ROOT" : "JOINT"))
            ok = open_joint(reader, &open);
        else if (open == NO_JOINT)
            break;
        else if (scan_if_next_word(scanner, "End"))
            ok = read_end_site(scanner, &reader->skeleton->joints.items[open].tip);
        else if ((ok = expect(scanner, "}", "`JOINT`, `End Site` or `}`")))
            open = reader->skeleton->joints.items[open].parent;
    }
    return ok;
}

// A word and a colon, with or without blanks around the colon, and a number.
static bool read_labelled(Scanner *scanner, const char *label, const char *wanted, double *number) {
    size_t length = strlen(label);
    if (!scan_to_word(scanner) || (size_t)(scanner->end - scanner->at) < length ||
        !word_is((Word){scanner->at, length}, label))
        return scanner_expected(scanner, wanted);
    scanner->at += length;
    if (!scan_line_is_over(scanner) && *scanner->at == ':') scanner->at++;
    return scan_number(scanner, number);
}

static bool read_row(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    size_t wanted = reader->columns.count, found = 0;
    array_reserve(&reader->numbers, reader->numbers.count + wanted);
    for (; !scan_line_is_over(scanner); found++) {
        float spare;
        if (!scan_floats(scanner, found < wanted ? &reader->numbers.items[reader->numbers.count++] : &spare, 1))
            return false;
    }
    reader->frame_count++;
    return found == wanted ||
           scanner_problem(scanner, "this frame has %zu numbers, but there are %zu channels", found, wanted);
}

static bool read_frames(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    double declared = 0;
    if (!scan_to_word(scanner)) return true; // a skeleton alone
    if (!expect(scanner, "MOTION", "`MOTION`") || !read_labelled(scanner, "Frames", "`Frames:`", &declared) ||
        !expect(scanner, "Frame", "`Frame Time:`") ||
        !read_labelled(scanner, "Time", "`Frame Time:`", &reader->frame_time))
        return false;
    Scanner at_frame_time = *scanner;
    while (scan_to_word(scanner))
        if (!read_row(reader)) return false;
    if (!(reader->frame_time >= 1e-9 && reader->frame_time <= 1e9)) {
        if (reader->frame_count > 1)
            return scanner_problem(&at_frame_time, "the frame time must be a number of seconds above 0, not %g",
                                   reader->frame_time);
        reader->frame_time = 1;
    }
    if (declared != (double)reader->frame_count)
        text_format(reader->warnings, "it says that it has %.14g frames, but it has %zu\n", declared,
                    reader->frame_count);
    return true;
}

static Columns columns_from(const Reader *reader, size_t first, int joint) {
    size_t end = first;
    while (end < reader->columns.count && reader->columns.items[end].joint == joint) end++;
    return (Columns){first, end};
}

static bool has_part(const Reader *reader, Columns columns, TrackPart part) {
    for (size_t c = columns.first; c < columns.end; c++)
        if (reader->columns.items[c].kind / 3 == (int)part) return true;
    return false;
}

// Writes the components of a translation or a scale that have channels.
static void vector_at(const Reader *reader, Columns columns, TrackPart part, size_t frame, bool adds, float *v) {
    const float *row = reader->numbers.items + frame * reader->columns.count;
    for (size_t c = columns.first; c < columns.end; c++) {
        int kind = reader->columns.items[c].kind;
        if (kind / 3 == (int)part) v[kind % 3] = row[c] + (adds ? v[kind % 3] : 0);
    }
}

static Quat rotation_at(const Reader *reader, Columns columns, size_t frame) {
    const float *row = reader->numbers.items + frame * reader->columns.count;
    Quat q = QUAT_IDENTITY;
    for (size_t c = columns.first; c < columns.end; c++) {
        int kind = reader->columns.items[c].kind, axis = kind % 3;
        if (kind / 3 != TRACK_ROTATE) continue;
        double half = row[c] * (PI / 360), sine = sin(half);
        q = quat_mul(q, (Quat){cos(half), axis == 0 ? sine : 0, axis == 1 ? sine : 0, axis == 2 ? sine : 0});
    }
    return q;
}

// Whether most of the bones that have position channels would start at under a quarter of their length.
static bool would_collapse(const Reader *reader) {
    int votes = 0;
    Columns columns = {0};
    for (size_t j = 0; reader->frame_count && j < reader->skeleton->joints.count; j++) {
        const Joint *joint = &reader->skeleton->joints.items[j];
        Vec3 offset = joint->rest.translate;
        columns = columns_from(reader, columns.end, (int)j);
        if (joint->parent == NO_JOINT || vec3_length(offset) == 0 || !has_part(reader, columns, TRACK_TRANSLATE))
            continue;
        float v[3] = {(float)offset.x, (float)offset.y, (float)offset.z};
        vector_at(reader, columns, TRACK_TRANSLATE, 0, false, v);
        votes += vec3_length((Vec3){v[0], v[1], v[2]}) < 0.25 * vec3_length(offset) ? 1 : -1;
    }
    return votes > 0;
}

static Track make_track(const Reader *reader, Columns columns, TrackPart part, const Joint *joint, bool adds) {
    bool moves = reader->frame_count && has_part(reader, columns, part);
    Track track = {.width = part == TRACK_ROTATE ? 4 : 3,
                   .count = moves ? reader->frame_count : 1,
                   .rate = 1 / reader->frame_time};
    track.values = mem_alloc(track.count, (size_t)track.width * sizeof(float));
    Vec3 rest = part == TRACK_SCALE ? joint->rest.scale : joint->rest.translate;
    for (size_t frame = 0; frame < track.count; frame++) {
        float *v = track.values + frame * (size_t)track.width;
        if (part == TRACK_ROTATE) {
            Quat q = moves ? rotation_at(reader, columns, frame) : QUAT_IDENTITY;
            memcpy(v, (float[]){(float)q.w, (float)q.x, (float)q.y, (float)q.z}, 4 * sizeof *v);
        } else {
            memcpy(v, (float[]){(float)rest.x, (float)rest.y, (float)rest.z}, 3 * sizeof *v);
            vector_at(reader, columns, part, frame, adds && part == TRACK_TRANSLATE, v);
        }
    }
    return track;
}

static Movement *make_clip(const Reader *reader) {
    Movement *clip = clip_create(reader->skeleton);
    bool adds = would_collapse(reader);
    Columns columns = {0};
    for (size_t j = 0; j < reader->skeleton->joints.count; j++) {
        const Joint *joint = &reader->skeleton->joints.items[j];
        columns = columns_from(reader, columns.end, (int)j);
        for (TrackPart part = TRACK_TRANSLATE; part <= TRACK_SCALE; part++)
            if (part == TRACK_ROTATE || (reader->frame_count && has_part(reader, columns, part)))
                clip_add(clip, joint->name, part, make_track(reader, columns, part, joint, adds));
    }
    return clip;
}

Movement *read_bvh(const char *bytes, size_t length, Text *problem, Text *warnings) {
    Reader reader = {scanner_open(bytes, length, problem), warnings, skeleton_create(), .frame_time = 1};
    Movement *clip = read_hierarchy(&reader) && read_frames(&reader) ? make_clip(&reader) : NULL;
    scanner_close(&reader.scanner);
    skeleton_release(reader.skeleton);
    array_free(&reader.columns);
    array_free(&reader.numbers);
    return clip;
}
