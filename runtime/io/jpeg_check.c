// The terms and the layout are those of ITU-T T.81.
#include "runtime/io/jpeg_check.h"

#include <string.h>

enum {
    BASELINE_FRAME = 0xc0,
    PROGRESSIVE_FRAME = 0xc2,
    HUFFMAN_TABLES = 0xc4,
    LAST_FRAME = 0xcf,
    FIRST_RESTART = 0xd0,
    END_OF_IMAGE = 0xd9,
    START_OF_SCAN = 0xda,
    QUANTISATION_TABLES = 0xdb,
    RESTART_INTERVAL = 0xdd,
    EXIF_SEGMENT = 0xe1,
    MARKER = 0xff,
};
enum { MOST_COMPONENTS = 4, TABLE_SLOTS = 4, LONGEST_CODE = 16, BLOCK = 64, MOST_SCANS = 256 };

// A zeroed one has no codes.
typedef struct {
    const uint8_t *counts;         // of the codes of each length, and after them the symbols
    uint32_t ends[LONGEST_CODE];   // where the codes of each length end, when padded to LONGEST_CODE bits
    uint32_t totals[LONGEST_CODE]; // how many codes are no longer than each length
} Huffman;

typedef struct {
    int id, across, down; // its blocks in a unit of an interleaved scan
    int quantisation;
    const Huffman *dc, *ac;
    bool is_scanned;
} Component;

typedef struct {
    Decoding *decoding;
    const uint8_t *next, *end;
    bool is_progressive, has_huffman_tables;
    Component components[MOST_COMPONENTS];
    int component_count, most_across, most_down, scan_count;
    Huffman dc[TABLE_SLOTS], ac[TABLE_SLOTS];
    bool has_quantisation[TABLE_SLOTS];
    size_t restart_interval;
} Jpeg;

static bool cut_short(Jpeg *jpeg) { return decoding_fail(jpeg->decoding, "the JPEG is cut short"); }
static bool damaged(Jpeg *jpeg) { return decoding_fail(jpeg->decoding, "the JPEG is damaged"); }
static uint32_t big_endian(const uint8_t *bytes) { return (uint32_t)bytes[0] << 8 | bytes[1]; }
static int divide_up(int a, int b) { return (a + b - 1) / b; }

static bool read_frame(Jpeg *jpeg, int marker, JpegSegment segment) {
    const uint8_t *bytes = segment.bytes;
    if (jpeg->component_count || segment.length < 6 || segment.length != 6 + 3u * bytes[5]) return damaged(jpeg);
    if (marker > PROGRESSIVE_FRAME || bytes[0] != 8)
        return decoding_fail(jpeg->decoding, "lossless, arithmetic-coded and 12-bit JPEGs are not supported");
    if (bytes[5] == 0 || bytes[5] > MOST_COMPONENTS) return damaged(jpeg);
    jpeg->is_progressive = marker == PROGRESSIVE_FRAME;
    for (const uint8_t *row = bytes + 6; row < bytes + segment.length; row += 3) {
        Component component = {.id = row[0], .across = row[1] >> 4, .down = row[1] & 15, .quantisation = row[2]};
        if (!component.across || !component.down || component.quantisation >= TABLE_SLOTS) return damaged(jpeg);
        if (component.across > jpeg->most_across) jpeg->most_across = component.across;
        if (component.down > jpeg->most_down) jpeg->most_down = component.down;
        jpeg->components[jpeg->component_count++] = component;
    }
    for (const Component *each = jpeg->components; each < jpeg->components + jpeg->component_count; each++)
        if (jpeg->most_across % each->across || jpeg->most_down % each->down) return damaged(jpeg);
    return decoding_set_size(jpeg->decoding, big_endian(bytes + 3), big_endian(bytes + 1));
}

static bool read_huffman_tables(Jpeg *jpeg, JpegSegment segment) {
    for (size_t at = 0; at < segment.length;) {
        int class = segment.bytes[at] >> 4, slot = segment.bytes[at] & 15;
        if (segment.length - at <= LONGEST_CODE || class > 1 || slot >= TABLE_SLOTS) return damaged(jpeg);
        Huffman *table = class ? &jpeg->ac[slot] : &jpeg->dc[slot];
        jpeg->has_huffman_tables = true;
        table->counts = segment.bytes + at + 1;
        uint32_t end = 0, total = 0;
        for (int i = 0; i < LONGEST_CODE; i++) {
            table->ends[i] = end += (uint32_t)table->counts[i] << (LONGEST_CODE - 1 - i);
            table->totals[i] = total += table->counts[i];
        }
        at += 1 + LONGEST_CODE + total;
        if (end > 1u << LONGEST_CODE || total > 256 || at > segment.length) return damaged(jpeg);
    }
    return true;
}

static bool read_quantisation_tables(Jpeg *jpeg, JpegSegment segment) {
    for (size_t at = 0; at < segment.length;) {
        int slot = segment.bytes[at] & 15;
        at += 1 + (segment.bytes[at] >> 4 ? 2 * BLOCK : BLOCK);
        if (slot >= TABLE_SLOTS || at > segment.length) return damaged(jpeg);
        jpeg->has_quantisation[slot] = true;
    }
    return true;
}

// The coded data between two markers.
typedef struct {
    const uint8_t *next, *end;
    uint64_t window; // the next bits, from the top
    int count;       // of them; negative once more have been used than there were
} Bits;

static void skip_bits(Bits *bits, int count) {
    bits->window <<= count;
    bits->count -= count;
}

// Also skips the bits of the value that follows the symbol. Negative if the code is not in the table.
static int read_symbol(Bits *bits, const Huffman *table) {
    for (; bits->count <= 56 && bits->next < bits->end; bits->count += 8) {
        bits->window |= (uint64_t)*bits->next << (56 - bits->count);
        bits->next += *bits->next == MARKER ? 2 : 1;
    }
    uint32_t code = (uint32_t)(bits->window >> (64 - LONGEST_CODE));
    for (int i = 0; i < LONGEST_CODE; i++) {
        if (code >= table->ends[i]) continue;
        uint32_t from_last = (table->ends[i] - 1 - code) >> (LONGEST_CODE - 1 - i);
        int symbol = table->counts[LONGEST_CODE + table->totals[i] - 1 - from_last];
        skip_bits(bits, i + 1 + (symbol & 15));
        return bits->count < 0 ? -1 : symbol;
    }
    return -1;
}

// The first scan of a progressive file has only the first coefficient of each block.
static bool skip_block(Bits *bits, const Component *component, bool has_ac) {
    int symbol = read_symbol(bits, component->dc), coefficients = 1;
    if (symbol < 0 || symbol > 15) return false;
    while (has_ac && coefficients < BLOCK && (symbol = read_symbol(bits, component->ac)) > 0)
        coefficients += 1 + (symbol >> 4);
    return symbol >= 0 && coefficients <= BLOCK;
}

typedef struct {
    Component *components[MOST_COMPONENTS];
    int count;
    bool is_first; // it gives its components their first values, rather than refining them
} Scan;

static bool skip_units(const Jpeg *jpeg, const Scan *scan, Bits *bits, size_t units) {
    for (size_t unit = 0; unit < units; unit++)
        for (int i = 0; i < scan->count; i++) {
            const Component *component = scan->components[i];
            for (int blocks = scan->count > 1 ? component->across * component->down : 1; blocks > 0; blocks--)
                if (!skip_block(bits, component, !jpeg->is_progressive)) return false;
        }
    return true;
}

static size_t count_units(const Jpeg *jpeg, const Scan *scan) {
    const Picture *picture = &jpeg->decoding->picture;
    int across = scan->count > 1 ? 1 : scan->components[0]->across;
    int down = scan->count > 1 ? 1 : scan->components[0]->down;
    return (size_t)divide_up(picture->width * across, 8 * jpeg->most_across) *
           (size_t)divide_up(picture->height * down, 8 * jpeg->most_down);
}

// Moves past the next marker and gives its code, or -1. `before` gets what was passed over.
static int next_marker(Jpeg *jpeg, Bits *before) {
    *before = (Bits){.next = jpeg->next};
    while ((before->end = memchr(jpeg->next, MARKER, (size_t)(jpeg->end - jpeg->next)))) {
        for (jpeg->next = before->end; jpeg->next < jpeg->end && *jpeg->next == MARKER;) jpeg->next++;
        if (jpeg->next == jpeg->end) break;
        int code = *jpeg->next++;
        if (code) return code;
    }
    return -1;
}

static bool check_coded_data(Jpeg *jpeg, const Scan *scan) {
    for (size_t left = count_units(jpeg, scan), restarts = 0; left > 0; restarts++) {
        size_t units = jpeg->restart_interval && jpeg->restart_interval < left ? jpeg->restart_interval : left;
        left -= units;
        Bits bits;
        int marker = next_marker(jpeg, &bits);
        if (marker < 0) return cut_short(jpeg);
        if (scan->is_first && !skip_units(jpeg, scan, &bits, units)) return damaged(jpeg);
        if (marker == FIRST_RESTART + (int)(restarts % 8)) continue;
        if (left > 0) return damaged(jpeg);
        jpeg->next = bits.end;
    }
    return true;
}

static Component *find_component(Jpeg *jpeg, int id) {
    for (int i = 0; i < jpeg->component_count; i++)
        if (jpeg->components[i].id == id) return &jpeg->components[i];
    return NULL;
}

static bool read_scan(Jpeg *jpeg, JpegSegment segment) {
    Scan scan = {.count = segment.length ? segment.bytes[0] : 0};
    if (scan.count < 1 || scan.count > jpeg->component_count || segment.length != 4 + 2 * (size_t)scan.count ||
        ++jpeg->scan_count > MOST_SCANS)
        return damaged(jpeg);
    if (!jpeg->has_huffman_tables)
        return decoding_fail(jpeg->decoding,
                             "the JPEG has no Huffman tables, like a raw frame of video; save it again");
    int first_coefficient = segment.bytes[segment.length - 3], earlier_bit = segment.bytes[segment.length - 1] >> 4;
    scan.is_first = !jpeg->is_progressive || (first_coefficient == 0 && earlier_bit == 0);
    for (int i = 0; i < scan.count; i++) {
        Component *component = scan.components[i] = find_component(jpeg, segment.bytes[1 + 2 * i]);
        int dc = segment.bytes[2 + 2 * i] >> 4, ac = segment.bytes[2 + 2 * i] & 15;
        if (!component || dc >= TABLE_SLOTS || ac >= TABLE_SLOTS || !jpeg->has_quantisation[component->quantisation] ||
            component->is_scanned == scan.is_first || (first_coefficient > 0 && !jpeg->ac[ac].counts))
            return damaged(jpeg);
        component->dc = &jpeg->dc[dc];
        component->ac = &jpeg->ac[ac];
        component->is_scanned = true;
    }
    return check_coded_data(jpeg, &scan);
}

static bool read_segment(Jpeg *jpeg, int marker, JpegSegment *exif) {
    static const char exif_label[6] = "Exif";
    if (jpeg->end - jpeg->next < 2 || big_endian(jpeg->next) > (size_t)(jpeg->end - jpeg->next)) return cut_short(jpeg);
    if (big_endian(jpeg->next) < 2) return damaged(jpeg);
    JpegSegment segment = {jpeg->next + 2, big_endian(jpeg->next) - 2};
    jpeg->next = segment.bytes + segment.length;
    switch (marker) {
    case HUFFMAN_TABLES: return read_huffman_tables(jpeg, segment);
    case QUANTISATION_TABLES: return read_quantisation_tables(jpeg, segment);
    case START_OF_SCAN: return read_scan(jpeg, segment);
    case RESTART_INTERVAL:
        if (segment.length != 2) return damaged(jpeg);
        jpeg->restart_interval = big_endian(segment.bytes);
        return true;
    case EXIF_SEGMENT:
        if (segment.length > sizeof exif_label && memcmp(segment.bytes, exif_label, sizeof exif_label) == 0)
            *exif = (JpegSegment){segment.bytes + sizeof exif_label, segment.length - sizeof exif_label};
        return true;
    default: return marker < BASELINE_FRAME || marker > LAST_FRAME || read_frame(jpeg, marker, segment);
    }
}

bool jpeg_check(Decoding *decoding, JpegSegment *exif) {
    Jpeg jpeg = {.decoding = decoding, .next = decoding->bytes + 2, .end = decoding->bytes + decoding->length};
    Bits padding;
    for (int marker; (marker = next_marker(&jpeg, &padding)) != END_OF_IMAGE;) {
        if (marker < 0) return cut_short(&jpeg);
        if (!read_segment(&jpeg, marker, exif)) return false;
    }
    for (int i = 0; i < jpeg.component_count; i++)
        if (!jpeg.components[i].is_scanned) return damaged(&jpeg);
    return jpeg.component_count > 0 || damaged(&jpeg);
}
