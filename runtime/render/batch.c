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

// Four rows at a time, so that each store fills four lanes.
static void transpose_rows(Floats *columns, const void *const *rows, size_t width, size_t count) {
    typedef float Quad __attribute__((vector_size(4 * sizeof(float))));
    for (size_t i = 0, last = count - 1; i < count; i += 4) {
        const float *a = rows[i], *b = rows[i + 1 < last ? i + 1 : last], *c = rows[i + 2 < last ? i + 2 : last],
                    *d = rows[i + 3 < last ? i + 3 : last];
        for (size_t column = 0; column < width; column++) {
            Quad quad = {a[column], b[column], c[column], d[column]};
            memcpy(&columns[column].at[i], &quad, sizeof quad);
        }
    }
}

void gather_rows(void *columns, const void *const *rows, size_t row_size, size_t count) {
    if (all_same(rows, count))
        broadcast_row(columns, rows[0], row_size / sizeof(float), count);
    else
        transpose_rows(columns, rows, row_size / sizeof(float), count);
}

size_t positive_lanes(const Floats *values, size_t count, uint32_t *lanes) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        lanes[found] = (uint32_t)i;
        found += values->at[i] > 0;
    }
    return found;
}
