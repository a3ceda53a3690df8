// Fitting a motion to another skeleton, and to the ground.
#include "lang/base/text.h"
#include "runtime/builtins/support.h"
#include "runtime/rig/anatomy.h"
#include "runtime/rig/foot_lock.h"
#include "runtime/rig/retarget.h"
#include "runtime/stage/motion_value.h"
#include "runtime/vm/collections.h"

#include <string.h>

// The first argument, for movement_release. NULL with an error.
static Movement *read_performance(Vm *vm, const Value *args, bool needs_skeleton) {
    Movement *movement = movement_of_value(vm, args[0], vm_argument_span(vm, 0));
    if (!movement || movement->skeleton || !needs_skeleton) return movement;
    movement_release(movement);
    vm_error_at(vm, vm_argument_span(vm, 0), "this motion has no skeleton of its own");
    diag_hint(vm->host.diags, "give it one with `retarget(motion, skeleton, from: its_skeleton)`");
    return NULL;
}

// Whether each field is named after a joint of `names` and holds the name of one of `values`.
static bool map_fits(const Record *record, const Skeleton *names, const Skeleton *values) {
    for (size_t i = 0; i < record_count(record); i++)
        if (skeleton_find(names, record_name(record, i)->chars) == NO_JOINT ||
            skeleton_find(values, record_value(record, i).string->chars) == NO_JOINT)
            return false;
    return true;
}

static bool read_map(Vm *vm, const Record *record, const Skeleton *source, const Skeleton *target, int *map) {
    for (size_t i = 0; i < target->joints.count; i++) map[i] = NO_JOINT;
    Span span = vm_argument_span(vm, 2);
    for (size_t i = 0; i < record_count(record); i++)
        if (record_value(record, i).type != TYPE_STRING)
            return vm_error_at(vm, span, "`%s` in `map` must be the name of a joint", record_name(record, i)->chars);
    bool is_reversed = !map_fits(record, source, target) && map_fits(record, target, source);
    for (size_t i = 0; i < record_count(record); i++) {
        const char *name = record_name(record, i)->chars, *value = record_value(record, i).string->chars;
        int from = find_joint(vm, source, is_reversed ? value : name, span);
        int to = from == NO_JOINT ? NO_JOINT : find_joint(vm, target, is_reversed ? name : value, span);
        if (to == NO_JOINT) return false;
        if (map[to] != NO_JOINT)
            return vm_error_at(vm, span, "`map` gives `%s` two joints to follow", target->joints.items[to].name);
        map[to] = from;
    }
    return true;
}

// Those that `movement` does not move; all if it is NULL. Gives how many there are.
static size_t list_joints(Text *text, const Skeleton *skeleton, const Movement *movement) {
    enum { MOST_LISTED = 8 };
    size_t count = 0;
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        const char *name = skeleton->joints.items[i].name;
        bool is_moved = false;
        for (size_t j = 0; movement && j < movement->names.count && !is_moved; j++)
            is_moved = !strcmp(movement->names.items[j], name);
        if (!is_moved && count++ < MOST_LISTED) text_format(text, "%s`%s`", count > 1 ? ", " : "", name);
    }
    if (count > MOST_LISTED) text_format(text, " and %zu more", count - MOST_LISTED);
    return count;
}

// A name or two that unrelated skeletons happen to share is no match, unless a map says what is wanted.
static bool check_match(Vm *vm, const Movement *moved, const Skeleton *source, const Skeleton *target, bool has_map) {
    Anatomy anatomy;
    if (moved && (has_map || 2 * moved->names.count >= source->joints.count ||
                  2 * moved->names.count >= target->joints.count || moved->skeleton == source ||
                  (anatomy_find(source, &anatomy) && anatomy_find(target, &anatomy) && moved->names.count > 12)))
        return true;
    Text unmatched = {0}, offered = {0};
    list_joints(&unmatched, target, moved);
    list_joints(&offered, source, NULL);
    vm_error_at(vm, vm_argument_span(vm, 1), "no joint of the motion matches %s", text_chars(&unmatched));
    diag_hint(vm->host.diags, "pair them with `map: { its_joint: \"this_joint\" }`; the motion has %s",
              text_chars(&offered));
    text_free(&unmatched);
    text_free(&offered);
    return false;
}

static bool builtin_retarget(Vm *vm, const Value *args, Value *result) {
    Movement *movement = read_performance(vm, args, args[3].type == TYPE_NIL), *moved = NULL;
    if (!movement) return false;
    Skeleton *source = args[3].type == TYPE_NIL ? skeleton_retain(movement->skeleton)
                                                : skeleton_of_value(vm, args[3], vm_argument_span(vm, 3));
    Skeleton *target = source ? skeleton_of_value(vm, args[1], vm_argument_span(vm, 1)) : NULL;
    int *map = target && args[2].type == TYPE_RECORD ? mem_alloc(target->joints.count, sizeof *map) : NULL;
    bool ok = target && (!map || read_map(vm, args[2].record, source, target, map));
    if (ok) moved = retarget(movement, source, target, map);
    ok = ok && check_match(vm, moved, source, target, map);
    if (ok)
        *result = value_of_movement(vm, moved);
    else
        movement_release(moved);
    free(map);
    skeleton_release(target);
    skeleton_release(source);
    movement_release(movement);
    return ok;
}

typedef ARRAY(int) Feet;

static bool read_feet(Vm *vm, Value names, const Skeleton *skeleton, Feet *feet) {
    if (names.type == TYPE_NIL) {
        Anatomy anatomy;
        if (!anatomy_find(skeleton, &anatomy)) return vm_error(vm, "cannot tell which joints are feet: give `joints`");
        for (int side = 0; side < SIDE_COUNT; side++) array_push(feet, anatomy.legs[side].end);
        return true;
    }
    Span span = vm_argument_span(vm, 1);
    for (size_t i = 0; i < (names.type == TYPE_LIST ? list_count(names.list) : 1); i++) {
        Value name = names.type == TYPE_LIST ? list_get(names.list, i) : names;
        if (name.type != TYPE_STRING) return vm_error_at(vm, span, "`joints` must hold the names of joints");
        int joint = find_joint(vm, skeleton, name.string->chars, span);
        if (joint == NO_JOINT) return false;
        int knee = skeleton->joints.items[joint].parent;
        if (knee == NO_JOINT || skeleton->joints.items[knee].parent == NO_JOINT)
            return vm_error_at(vm, span, "`%s` needs two bones above it to be held still", name.string->chars);
        bool is_listed = false;
        for (size_t j = 0; j < feet->count; j++) is_listed |= feet->items[j] == joint;
        if (!is_listed) array_push(feet, joint);
    }
    return true;
}

static bool check_length(Vm *vm, const Movement *movement) {
    if (isfinite(movement->duration))
        return list_check_size(vm, lock_feet_pose_count(movement) * (double)movement->skeleton->joints.count);
    vm_error_at(vm, vm_argument_span(vm, 0), "this motion has no end");
    return diag_hint(vm->host.diags, "trim it first, or lock its feet before it is looped");
}

static bool builtin_lock_feet(Vm *vm, const Value *args, Value *result) {
    Movement *movement = read_performance(vm, args, true);
    Feet feet = {0};
    bool ok = movement && read_feet(vm, args[1], movement->skeleton, &feet) && check_length(vm, movement);
    if (ok) *result = value_of_movement(vm, lock_feet(movement, feet.items, feet.count));
    array_free(&feet);
    movement_release(movement);
    return ok;
}

static const Builtin rows[] = {
#include "runtime/builtins/retargeting.def"
};
const BuiltinGroup retargeting_builtins = {"retargeting", rows, COUNT_OF(rows)};
