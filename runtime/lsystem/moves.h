// A word as the turtle understands it: only the modules that act, with defaults, widths and colours worked out.
// A word is read into moves here, two steps' moves are blended by growth.h, and turtle.h draws them.
#pragma once

#include "lang/base/array.h"
#include "runtime/lsystem/word.h"
#include "runtime/math/vec.h"

typedef enum {
    MOVE_DRAW,  // by `amount` metres
    MOVE_SKIP,  // likewise
    MOVE_TURN,  // left by `amount` degrees
    MOVE_PITCH, // down
    MOVE_ROLL,  // left
    MOVE_LEVEL, // `share` of the roll that makes left horizontal
    MOVE_SAVE,
    MOVE_RESTORE,
    MOVE_OPEN,
    MOVE_CORNER, // `share` of the way from the corner before
    MOVE_FILL,
    MOVE_PLACE, // `node`, scaled by `amount`
} Action;

typedef struct {
    double amount;
    union {
        float radii[2]; // of a segment, at its start and its end
        const void *node;
    };
    Float3 color;
    float share; // 1 unless it is growing; for a segment, how much of the tropism follows it
    uint8_t action;
    bool has_color, adds_corner;
} Move;

typedef ARRAY(Move) Moves;

// What the owner of a word says that one of its things is.
typedef struct {
    enum { THING_OTHER, THING_NOTHING, THING_COLOR, THING_NODE } type;
    Float3 color;
    const void *node;
} Thing;

typedef struct {
    double angle, length, width, taper; // degrees, metres, a diameter, a factor
    bool fits_width; // a flat figure that sets no width itself gets one that suits its size, in place of `width`
    const Float3 *palette;
    size_t palette_count;
    Thing (*identify)(const void *owner, WordParameter thing);
    const void *owner;
} Pen;

// Why a word cannot be drawn.
typedef struct {
    uint16_t symbol;
    const char *problem; // ends a sentence that starts with the symbol
} WordFault;

// Fills empty `moves`, which the caller frees in any case. A segment narrows towards the widest that starts at its end.
// Unless `starts` is NULL it gets module_count + 1 items: module i gave the moves from starts[i] up to starts[i + 1].
bool moves_read(const Word *word, const Pen *pen, Moves *moves, uint32_t *starts, WordFault *fault);

// (cos, sin, 0) of an angle in degrees, exact at right angles so that figures on a grid stay on it.
Vec3 unit_circle(double angle);
