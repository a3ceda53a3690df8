#include "runtime/lsystem/growth.h"

// Bounds the search for a partner, so that blending takes linear time.
enum { LOOK_AHEAD = 256 };

typedef enum { FATE_KEPT, FATE_NEW, FATE_GONE } Fate;

typedef struct {
    const Move *next, *end;
} Run;

typedef struct {
    const Growth *growth;
    double share;
    Moves *moves;
    ARRAY(uint8_t) fates; // by move
} Blender;

static double mix(double a, double b, double share) { return a + (b - a) * share; }
static bool is_turn(const Move *move) { return move->action >= MOVE_TURN && move->action <= MOVE_LEVEL; }

static void emit(Blender *blender, Move move, Fate fate) {
    array_push(blender->moves, move);
    array_push(&blender->fates, (uint8_t)fate);
}

// A unit is one move, or a whole branch or polygon that ends within the run.
static size_t unit_length(Run run) {
    if (run.next->action != MOVE_SAVE && run.next->action != MOVE_OPEN) return 1;
    Action closer = run.next->action == MOVE_SAVE ? MOVE_RESTORE : MOVE_FILL;
    size_t depth = 0;
    for (const Move *move = run.next; move < run.end; move++) {
        depth += move->action == run.next->action;
        if (move->action == closer && --depth == 0) return (size_t)(move - run.next) + 1;
    }
    return 1;
}

static bool same_actions(const Move *a, const Move *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i].action != b[i].action) return false;
    return true;
}

// The first unit of `run` that does what `unit` does, or NULL.
static const Move *find_partner(const Move *unit, size_t length, Run run) {
    for (int tries = 0; run.next < run.end && tries < LOOK_AHEAD; tries++) {
        size_t other = unit_length(run);
        if (other == length && same_actions(unit, run.next, length)) return run.next;
        run.next += other;
    }
    return NULL;
}

// Turns and widths wait for `settle_turns` and `settle_widths`, which need the moves around them.
static void emit_alone(Blender *blender, Move move, Fate fate) {
    double presence = fate == FATE_NEW ? blender->share : 1 - blender->share;
    if (!is_turn(&move)) {
        move.amount *= presence;
        move.share = (float)presence;
    }
    emit(blender, move, fate);
}

static Move blended(const Move *before, const Move *after, double share) {
    Move move = *after;
    move.amount = mix(before->amount, after->amount, share);
    if (before->has_color && after->has_color) move.color = float3_lerp(before->color, after->color, (float)share);
    for (int i = 0; move.action == MOVE_DRAW && i < 2; i++)
        move.radii[i] = (float)mix(before->radii[i], after->radii[i], share);
    return move;
}

static void emit_pair(Blender *blender, const Move *before, const Move *after) {
    const Growth *growth = blender->growth;
    Move old = *before, new = *after;
    double ratio = 1;
    if (old.action == MOVE_PLACE && old.node != new.node) ratio = growth->size_ratio(growth->owner, old.node, new.node);
    if (ratio > 0) {
        old.amount *= ratio;
        emit(blender, blended(&old, &new, blender->share), FATE_KEPT);
        return;
    }
    // One node gives way to another. The new one is whole before the old one shrinks, so the place is never bare.
    old.amount *= fmin(2 - 2 * blender->share, 1);
    new.amount *= fmin(2 * blender->share, 1);
    emit(blender, old, FATE_KEPT);
    emit(blender, new, FATE_KEPT);
}

// `run` starts with the partner of a segment or a skip, and holds only new moves after it. Those of the same action
// that are not in side branches share out the old one.
static void emit_split(Blender *blender, const Move *old, Run run) {
    double total = 0, done = 0;
    const Move *last = run.next;
    for (Run rest = run; rest.next < rest.end; rest.next += unit_length(rest)) {
        if (rest.next->action != old->action) continue;
        total += fabs(rest.next->amount);
        last = rest.next;
    }
    while (run.next < run.end) {
        if (run.next->action != old->action) {
            for (size_t left = unit_length(run); left; left--) emit_alone(blender, *run.next++, FATE_NEW);
            continue;
        }
        double until = run.next == last ? 1 : total > 0 ? done + fabs(run.next->amount) / total : 0;
        Move piece = *old;
        piece.amount *= until - done;
        piece.radii[0] = (float)mix(old->radii[0], old->radii[1], done);
        piece.radii[1] = (float)mix(old->radii[0], old->radii[1], until);
        piece = blended(&piece, run.next, blender->share);
        if (run.next != last) piece.share = (float)blender->share;
        emit(blender, piece, FATE_KEPT);
        done = until;
        run.next++;
    }
}

// New moves, which take in `held` if there is one: an old segment or skip whose partner is the first of them.
static void emit_new(Blender *blender, const Move *held, Run run) {
    if (held)
        emit_split(blender, held, run);
    else
        while (run.next < run.end) emit_alone(blender, *run.next++, FATE_NEW);
}

static void emit_gone(Blender *blender, Run run) {
    while (run.next < run.end) emit_alone(blender, *run.next++, FATE_GONE);
}

static void blend_part(Blender *blender, Run before, Run after) {
    const Move *held = NULL, *gone = before.next;
    for (size_t length; before.next < before.end; before.next += length) {
        length = unit_length(before);
        const Move *partner = find_partner(before.next, length, (Run){after.next + (held != NULL), after.end});
        if (!partner) continue;
        emit_new(blender, held, (Run){after.next, partner});
        emit_gone(blender, (Run){gone, before.next});
        gone = before.next + length;
        held = partner->action == MOVE_DRAW || partner->action == MOVE_SKIP ? before.next : NULL;
        for (size_t i = 0; !held && i < length; i++) emit_pair(blender, before.next + i, partner + i);
        after.next = held ? partner : partner + length;
    }
    emit_new(blender, held, after);
    emit_gone(blender, (Run){gone, before.end});
}

// A new turn opens gradually only if something old lies beyond it. So a new shoot grows along its final direction.
static void settle_turns(Blender *blender) {
    ARRAY(bool) saved = {0};
    bool carries_old = false;
    for (size_t i = blender->moves->count; i--;) {
        Move *move = &blender->moves->items[i];
        Fate fate = blender->fates.items[i];
        if (move->action == MOVE_RESTORE) {
            array_push(&saved, carries_old);
            carries_old = false;
        } else if (move->action == MOVE_SAVE) {
            carries_old |= saved.count && array_pop(&saved);
        } else if (!is_turn(move)) {
            carries_old |= fate != FATE_NEW;
        } else if (fate == FATE_GONE || (fate == FATE_NEW && carries_old)) {
            double presence = fate == FATE_NEW ? blender->share : 1 - blender->share;
            move->amount *= presence;
            move->share = (float)presence;
        }
    }
    array_free(&saved);
}

// A segment that comes or goes starts out hidden in the end of the one that bears it.
static void settle_widths(Blender *blender) {
    ARRAY(float) saved = {0};
    float bearer = 0;
    for (size_t i = 0; i < blender->moves->count; i++) {
        Move *move = &blender->moves->items[i];
        if (move->action == MOVE_SAVE) array_push(&saved, bearer);
        if (move->action == MOVE_RESTORE && saved.count) bearer = array_pop(&saved);
        if (move->action == MOVE_SKIP) bearer *= blender->fates.items[i] == FATE_KEPT ? 0 : 1 - move->share;
        if (move->action != MOVE_DRAW) continue;
        for (int end = 0; blender->fates.items[i] != FATE_KEPT && end < 2; end++)
            move->radii[end] = (float)mix(fminf(bearer, move->radii[end]), move->radii[end], move->share);
        bearer = move->radii[1];
    }
    array_free(&saved);
}

static Run part_of(const Moves *moves, const uint32_t *starts, size_t part) {
    static const Move none;
    const Move *items = moves->count ? moves->items : &none;
    return (Run){items + starts[part], items + starts[part + 1]};
}

void growth_blend(const Growth *growth, double share, Moves *moves) {
    Blender blender = {growth, share, moves, {0}};
    array_reserve(moves, growth->after->count);
    for (size_t i = 0; i < growth->part_count; i++)
        blend_part(&blender, part_of(growth->before, growth->before_starts, i),
                   part_of(growth->after, growth->after_starts, i));
    settle_turns(&blender);
    settle_widths(&blender);
    array_free(&blender.fates);
}
