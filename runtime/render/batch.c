#include "runtime/render/batch.h"

#include <string.h>

bool all_same(const void *const *pointers, size_t count) {
    return memcmp(pointers, pointers + 1, (count - 1) * sizeof *pointers) == 0;
}

VECTORISED static void broadcast_row(Floats *columns, const float *row, size_t width, size_t count) {
    for (size_t column = 0; column < width; column++) {
        float value = row[column];
        FOR_LANES(i, count) columns[column].at[i] = value;
    }
}

typedef float Quad __attribute__((vector_size(4 * sizeof(float))));

static inline Quad load_quad(const float *from) {
    Quad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

static inline void store_quad(float *to, Quad quad) { memcpy(to, &quad, sizeof quad); }

// Four floats of each of four rows, from `column` on, go to four lanes of four columns.
static inline void transpose_block(Floats *columns, const float *const rows[4], size_t column, size_t lane) {
    Quad a = load_quad(rows[0] + column), b = load_quad(rows[1] + column);
    Quad c = load_quad(rows[2] + column), d = load_quad(rows[3] + column);
    Quad ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
    Quad cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
    store_quad(&columns[column].at[lane], (Quad){ab_low[0], ab_low[1], cd_low[0], cd_low[1]});
    store_quad(&columns[column + 1].at[lane], (Quad){ab_low[2], ab_low[3], cd_low[2], cd_low[3]});
    store_quad(&columns[column + 2].at[lane], (Quad){ab_high[0], ab_high[1], cd_high[0], cd_high[1]});
    store_quad(&columns[column + 3].at[lane], (Quad){ab_high[2], ab_high[3], cd_high[2], cd_high[3]});
}

static void transpose_rows(Floats *columns, const void *const *rows, size_t width, size_t count) {
    for (size_t lane = 0; lane < count; lane += 4) {
        const float *four[4];
        for (size_t i = 0; i < 4; i++) four[i] = rows[lane + i < count ? lane + i : lane];
        for (size_t column = 0; column + 4 < width; column += 4) transpose_block(columns, four, column, lane);
        transpose_block(columns, four, width - 4, lane);
    }
}

void gather_rows(void *columns, const void *const *rows, size_t row_size, size_t count) {
    if (all_same(rows, count))
        broadcast_row(columns, rows[0], row_size / sizeof(float), count);
    else
        transpose_rows(columns, rows, row_size / sizeof(float), count);
}

VECTORISED static size_t count_positive(const Floats *values, size_t count) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) found += values->at[i] > 0;
    return found;
}

size_t positive_lanes(const Floats *values, size_t count, uint32_t *lanes) {
    size_t total = count_positive(values, count);
    for (size_t i = 0, found = 0; found < total; i++) {
        lanes[found] = (uint32_t)i;
        found += values->at[i] > 0;
    }
    return total;
}
