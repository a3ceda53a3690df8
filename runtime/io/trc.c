// TRC: a table with four or five lines of heading, then a row a frame. Blank cells are gaps.
#include "lang/base/array.h"
#include "runtime/io/marker_file.h"

#include <string.h>

typedef struct {
    MarkerReading *reading;
    Scanner scanner; // at the start of the line whose cells these are
    ARRAY(Word) cells;
    bool line_is_ended;
    char separator; // a space stands for any run of blanks
    double metres, stated_frames, stated_markers;
    bool has_points, has_commas; // in the markers' numbers
    double first_time;
    double last_number, last_time; // of the row before
    ARRAY(Float3) points;
} Trc;

static bool is_padding(char c) { return c == ' ' || c == '"' || c == '\t'; }

static Word trimmed(const char *from, const char *to) {
    while (from < to && is_padding(*from)) from++;
    while (from < to && is_padding(to[-1])) to--;
    return (Word){from, (size_t)(to - from)};
}

static char separator_of(const char *line, size_t length) {
    for (const char *choice = "\t;,"; *choice; choice++)
        if (memchr(line, *choice, length)) return *choice;
    return ' ';
}

// Some exporters put tabs in the heading and spaces in the rows.
static void split_line(Trc *trc) {
    const char *at = trc->scanner.at, *end = at;
    while (end < trc->scanner.end && *end != '\n' && *end != '\r') end++;
    trc->line_is_ended = end < trc->scanner.end;
    char separator = trc->separator;
    if (!separator) separator = separator_of(at, (size_t)(end - at));
    if (!memchr(at, separator, (size_t)(end - at))) separator = ' ';
    trc->cells.count = 0;
    for (const char *from = at; from <= end; from = ++at) {
        for (bool is_quoted = false; at < end && (is_quoted || *at != separator); at++) is_quoted ^= *at == '"';
        Word cell = trimmed(from, at);
        if (cell.length || separator != ' ') array_push(&trc->cells, cell);
    }
}

static Word cell(const Trc *trc, size_t column) {
    return column < trc->cells.count ? trc->cells.items[column] : (Word){"", 0};
}

static size_t filled_width(const Trc *trc) {
    size_t width = trc->cells.count;
    while (width && !cell(trc, width - 1).length) width--;
    return width;
}

// Goes on to a line with something in it. False at the end of the file.
static bool next_line(Trc *trc) {
    do {
        scan_skip_line(&trc->scanner);
        split_line(trc);
    } while (!filled_width(trc) && trc->scanner.at < trc->scanner.end);
    return filled_width(trc) > 0;
}

// Takes a decimal comma too, which cannot be anything else inside a cell.
static bool parse_number(Word word, double *number) {
    char text[64] = {0};
    if (word.length >= sizeof text) return false;
    memcpy(text, word.chars, word.length);
    char *comma = strchr(text, ',');
    if (comma) *comma = '.';
    Scanner scanner = {.start = text, .at = text, .end = text + word.length};
    return scan_if_number(&scanner, number) && scanner.at == scanner.end;
}

static bool expected(Trc *trc, size_t column, const char *wanted) {
    Word word = cell(trc, column);
    char *found = word_string((Word){word.chars, word.length < 40 ? word.length : 40});
    scanner_problem(&trc->scanner, "expected %s in column %zu, found %s%s%s", wanted, column + 1,
                    *found ? "`" : "nothing", found, *found ? "`" : "");
    free(found);
    return false;
}

static size_t column_of(const Trc *trc, const char *name) {
    for (size_t column = 0; column < trc->cells.count; column++)
        if (word_is(cell(trc, column), name)) return column;
    return SIZE_MAX;
}

static bool next_heading(Trc *trc) {
    return next_line(trc) || scanner_problem(&trc->scanner, "the file is cut short in its heading");
}

static bool read_settings(Trc *trc) {
    split_line(trc);
    if (!filled_width(trc)) next_line(trc);
    if (!word_is(cell(trc, 0), "PathFileType"))
        return scanner_problem(&trc->scanner, "this is not a C3D file, nor a TRC file, which opens with PathFileType");
    if (!next_heading(trc)) return false;
    trc->separator = separator_of(trc->scanner.at, strcspn(trc->scanner.at, "\r\n"));
    size_t rate = column_of(trc, "DataRate"), units = column_of(trc, "Units");
    size_t frames = column_of(trc, "NumFrames"), markers = column_of(trc, "NumMarkers");
    if (rate == SIZE_MAX || units == SIZE_MAX)
        return scanner_problem(&trc->scanner, "expected the headings DataRate and Units");
    if (!next_heading(trc)) return false;
    double *per_second = &trc->reading->markers.rate;
    if (!parse_number(cell(trc, rate), per_second) || !(*per_second >= 1e-3 && *per_second <= 1e6))
        return expected(trc, rate, "a DataRate above 0");
    trc->metres = metres_in_unit(cell(trc, units));
    if (trc->metres == 0) return expected(trc, units, "Units of mm, cm, m, in or ft");
    if (frames != SIZE_MAX && !parse_number(cell(trc, frames), &trc->stated_frames))
        return expected(trc, frames, "a number of frames");
    if (markers != SIZE_MAX && !parse_number(cell(trc, markers), &trc->stated_markers))
        return expected(trc, markers, "a number of markers");
    return true;
}

// Names stand over their X columns, where a blank is a marker with no name; or else they follow one another.
static bool read_names(Trc *trc) {
    if (!next_heading(trc)) return false;
    if (!word_is(cell(trc, 1), "Time")) return expected(trc, 1, "`Time`");
    size_t width = filled_width(trc);
    bool are_aligned = true;
    for (size_t column = 2; column < width; column++) are_aligned &= column % 3 == 2 || !cell(trc, column).length;
    Markers *markers = &trc->reading->markers;
    for (size_t column = 2; column < width; column += are_aligned ? 3 : 1) {
        if (markers->count == MOST_MARKERS)
            return scanner_problem(&trc->scanner, "there are more than %d markers", MOST_MARKERS);
        if (are_aligned || cell(trc, column).length) markers_add(markers, word_string(cell(trc, column)));
    }
    if (!markers->count) return expected(trc, 2, "a marker's name");
    while ((double)markers->count < fmin(trc->stated_markers, MOST_MARKERS)) markers_add(markers, mem_string(""));
    return true;
}

static bool read_point(Trc *trc, size_t column, Float3 *point) {
    double xyz[3];
    for (size_t axis = 0; axis < 3; axis++) {
        Word word = cell(trc, column + axis);
        if (!word.length || word_is(word, "#N/A") || word_is(word, "NA"))
            xyz[axis] = NAN;
        else if (!parse_number(word, &xyz[axis]))
            return expected(trc, column + axis, "a number");
        trc->has_points |= memchr(word.chars, '.', word.length) != NULL;
        trc->has_commas |= memchr(word.chars, ',', word.length) != NULL;
        if (trc->has_points && trc->has_commas)
            return scanner_problem(
                &trc->scanner, "the numbers have both points and commas; save them with no separator for thousands");
    }
    Vec3 place = {xyz[0], xyz[1], xyz[2]};
    if (vec3_length(place) < 1e15) *point = to_float3(vec3_scale(place, trc->metres));
    return true;
}

// Rows that were left out are a gap, where the frame numbers and the times agree that they were. A repeated row
// takes the place of the one before.
static double frames_passed(const Trc *trc, double number, double time) {
    const Markers *markers = &trc->reading->markers;
    double passed = round(number - trc->last_number), by_time = (time - trc->last_time) * markers->rate;
    if (markers->frame_count && number > 0 && passed == 0 && by_time == 0) return 0;
    return markers->frame_count && passed > 1 && fabs(by_time - passed) < 0.5 ? passed : 1;
}

static bool read_row(Trc *trc) {
    Markers *markers = &trc->reading->markers;
    double number = 0, time = 0;
    if (!parse_number(cell(trc, 0), &number)) return expected(trc, 0, "a frame's number");
    if (!parse_number(cell(trc, 1), &time)) return expected(trc, 1, "a time");
    if (!markers->frame_count) trc->first_time = trc->last_time = time;
    if (time < trc->last_time)
        return scanner_problem(&trc->scanner, "the time goes back from %g to %g", trc->last_time, time);
    size_t width = 2 + 3 * markers->count, filled = filled_width(trc);
    if (filled > width)
        return scanner_problem(&trc->scanner, "the row has %zu columns, but %zu markers need %zu", filled,
                               markers->count, width);
    double frames = (double)markers->frame_count + frames_passed(trc, number, time);
    bool is_unfinished = !trc->line_is_ended && frames < trc->stated_frames;
    if (trc->cells.count < width && (is_unfinished || trc->cells.count % 3 != 2) && (is_unfinished || filled % 3 != 2))
        return scanner_problem(&trc->scanner, "the row is cut short, at %zu of %zu columns", filled, width);
    if (trc->cells.count < width && !trc->line_is_ended)
        text_add(&trc->reading->warning, "its last row lacks columns and a line break, so it may be cut short");
    if (frames * (double)(markers->count * sizeof(Float3)) > trc->reading->most_bytes)
        return scanner_problem(&trc->scanner, "%.0f frames are more than the limit on memory allows", frames);
    markers->frame_count = (size_t)frames;
    while (trc->points.count < markers->frame_count * markers->count) array_push(&trc->points, MARKER_GAP);
    markers->points = trc->points.items;
    trc->last_number = number;
    trc->last_time = time;
    for (size_t marker = 0; marker < markers->count; marker++)
        if (!read_point(trc, 2 + 3 * marker, marker_at(markers, markers->frame_count - 1, marker))) return false;
    return true;
}

static bool is_line_of_axes(const Trc *trc) {
    size_t column = 0;
    while (!cell(trc, column).length) column++;
    return (cell(trc, column).chars[0] | ' ') == 'x';
}

// Times are often rounded to hundredths, or all left at 0.
static void warn_of_doubtful_heading(Trc *trc, size_t rows) {
    const Markers *markers = &trc->reading->markers;
    Text *warning = &trc->reading->warning;
    double stated = trc->stated_frames, steps = (double)markers->frame_count - 1;
    double seconds = trc->last_time - trc->first_time;
    if (stated > 0 && stated != (double)rows && stated != (double)markers->frame_count)
        text_format(warning, "%sNumFrames is %.0f, but there are %zu", warning->length ? "; " : "", stated, rows);
    if (seconds > 0 && fabs(seconds - steps / markers->rate) > 0.01 + 0.01 * seconds)
        text_format(warning, "%sit plays at its DataRate, %g, but its times make that %.4g",
                    warning->length ? "; " : "", markers->rate, steps / seconds);
}

static bool read_rows(Trc *trc) {
    bool has_line = next_line(trc);
    if (has_line && is_line_of_axes(trc)) has_line = next_line(trc);
    if (!has_line) return scanner_problem(&trc->scanner, "there are no frames; the file may be cut short");
    size_t rows = 0;
    for (; has_line; has_line = next_line(trc), rows++)
        if (!read_row(trc)) return false;
    warn_of_doubtful_heading(trc, rows);
    return true;
}

bool trc_read(MarkerReading *reading) {
    Trc trc = {.reading = reading, .scanner = scanner_open(reading->bytes, reading->length, &reading->problem)};
    bool ok = read_settings(&trc) && read_names(&trc) && read_rows(&trc);
    array_free(&trc.cells);
    scanner_close(&trc.scanner);
    return ok;
}
