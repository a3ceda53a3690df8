// Smoke as bytes: exactly, to go on from, and compactly, to draw.
#include "runtime/physics/smoke_state.h"

enum { ROW_BYTES = LATTICE_TILE * sizeof(float), DARKEST = 255 };

// A density is `densest` times the square of its shade's share of DARKEST, so thin smoke has the finer steps.
typedef struct {
    uint32_t tile;
    float densest;
    unsigned char shades[LATTICE_TILE * LATTICE_TILE * LATTICE_TILE];
} TileRecord;

void smoke_save(const Smoke *smoke, Bytes *out) {
    const float *fields[] = {smoke->density, smoke->pressure, smoke->velocity[0], smoke->velocity[1],
                             smoke->velocity[2]};
    bytes_append(out, &smoke->memory, sizeof smoke->memory);
    for (size_t tile = 0; tile < smoke->tile_count; tile++) {
        const unsigned char flags[] = {smoke->tiles[tile].is_active, smoke->tiles[tile].has_smoke};
        bytes_append(out, flags, sizeof flags);
        for (size_t i = 0; i < COUNT_OF(fields) && smoke->tiles[tile].is_active; i++)
            FOR_ROWS (row, &smoke->lattice, smoke_tile_run(smoke->tile_counts, tile))
                bytes_append(out, fields[i] + row.at, ROW_BYTES);
    }
}

void smoke_restore(Smoke *smoke, const unsigned char *bytes) {
    float *fields[] = {smoke->density, smoke->pressure, smoke->velocity[0], smoke->velocity[1], smoke->velocity[2]};
    memcpy(&smoke->memory, bytes, sizeof smoke->memory);
    bytes += sizeof smoke->memory;
    for (size_t tile = 0; tile < smoke->tile_count; tile++) {
        smoke->tiles[tile].is_active = *bytes++;
        smoke->tiles[tile].has_smoke = *bytes++;
        for (size_t i = 0; i < COUNT_OF(fields) && smoke->tiles[tile].is_active; i++) {
            FOR_ROWS (row, &smoke->lattice, smoke_tile_run(smoke->tile_counts, tile)) {
                memcpy(fields[i] + row.at, bytes, ROW_BYTES);
                bytes += ROW_BYTES;
            }
        }
    }
}

VECTORISED static void smoke_shade_tile(const Smoke *smoke, TileRecord *record) {
    const Lattice lattice = smoke->lattice;
    TileRun run = smoke_tile_run(smoke->tile_counts, record->tile);
    float densities[COUNT_OF(record->shades)], *next = densities;
    FOR_ROWS (row, &lattice, run) {
        memcpy(next, smoke->density + row.at, ROW_BYTES);
        next += LATTICE_TILE;
    }
    uint32_t bits = float_bits(FLT_MIN);
    for (size_t i = 0; i < COUNT_OF(densities); i++) bits = larger_magnitude(bits, densities[i]);
    float densest = record->densest = float_from_bits(bits);
    for (size_t i = 0; i < COUNT_OF(densities); i++)
        record->shades[i] = (unsigned char)lane_round(sqrtf(densities[i] / densest) * DARKEST);
}

void smoke_record(const Smoke *smoke, Bytes *out) {
    for (size_t tile = 0; tile < smoke->tile_count; tile++) {
        if (!smoke->tiles[tile].has_smoke) continue;
        TileRecord record = {.tile = (uint32_t)tile};
        smoke_shade_tile(smoke, &record);
        bytes_append(out, &record, sizeof record);
    }
}

// The open cells on the box's faces hold no smoke, and are drawn as the cells next to them.
static void copy_to_faces(const SmokeBox *box, float *densities) {
    const int *cells = box->cells;
    size_t row = (size_t)cells[0], slice = row * cells[1];
    for (int z = 1; z < cells[2] - 1; z++) {
        float *start = densities + z * slice;
        for (float *line = start + row; line < start + slice - row; line += row)
            line[0] = line[1], line[row - 1] = line[row - 2];
        memcpy(start, start + row, row * sizeof(float));
        memcpy(start + slice - row, start + slice - 2 * row, row * sizeof(float));
    }
    memcpy(densities, densities + slice, slice * sizeof(float));
    memcpy(densities + (cells[2] - 1) * slice, densities + (cells[2] - 2) * slice, slice * sizeof(float));
}

void smoke_record_add(const SmokeBox *box, const Bytes *record, float weight, float *densities) {
    int counts[3];
    for (int axis = 0; axis < 3; axis++) counts[axis] = (box->cells[axis] + LATTICE_TILE - 1) / LATTICE_TILE;
    Lattice lattice = lattice_of(counts, LATTICE_TILE);
    for (size_t at = 0; at + sizeof(TileRecord) <= record->count; at += sizeof(TileRecord)) {
        TileRecord tile;
        memcpy(&tile, record->items + at, sizeof tile);
        float scale = weight * tile.densest / (DARKEST * DARKEST);
        const unsigned char *shade = tile.shades;
        FOR_ROWS (row, &lattice, smoke_tile_run(counts, tile.tile)) {
            // Cells beyond the box have no shade.
            for (int i = 0; i < LATTICE_TILE; i++, shade++)
                if (*shade)
                    densities[smoke_box_index(box, row.x + i, row.y, row.z)] += scale * (float)(*shade * *shade);
        }
    }
    copy_to_faces(box, densities);
}
