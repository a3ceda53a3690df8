// Motion capture markers, and skeletons fitted to them.
#include "lang/base/suggest.h"
#include "runtime/builtins/support.h"
#include "runtime/io/marker_file.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/marker_fit.h"
#include "runtime/stage/marker_value.h"
#include "runtime/stage/motion_value.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/files.h"

enum { MARKERS, SKELETON, MAP, DURATION };
enum { MOST_FITTED_MARKERS = 500 };

static bool builtin_load_markers(Vm *vm, const Value *args, Value *result) {
    Span span = vm_argument_span(vm, 0);
    MarkerReading reading = {.most_bytes = vm->host.limits->most[LIMIT_MEMORY] / 2};
    char *path = vm_file_path(vm, args[0].string), *bytes = vm_file_read(vm, path, span, &reading.length);
    reading.bytes = bytes;
    bool ok = bytes && (marker_file_read(&reading) || vm_file_error(vm, path, span, text_chars(&reading.problem)));
    if (ok && reading.warning.length) diag_warning(vm->host.diags, span, "`%s`: %s", path, reading.warning.chars);
    if (ok) *result = value_of_markers(vm, &reading.markers);
    marker_reading_free(&reading);
    free(bytes);
    free(path);
    return ok;
}

// The markers that a fit uses.
typedef struct {
    Vm *vm;
    const Record *all;
    const Skeleton *skeleton;
    Value chosen; // a record, in the order of the ties
    ARRAY(Tie) ties;
} Choice;

static bool choose_mapped(Choice *choice, String *marker, const String *joint_name) {
    Vm *vm = choice->vm;
    Span span = vm_argument_span(vm, MAP);
    const Value *signal = record_find(choice->all, marker);
    if (!signal) {
        Suggestion suggestion = {.word = marker->chars};
        for (size_t i = 0; i < record_count(choice->all); i++)
            suggest_offer(&suggestion, record_name(choice->all, i)->chars);
        vm_error_at(vm, span, "there is no marker `%s`", marker->chars);
        return suggest_hint(&suggestion, vm->host.diags);
    }
    if (record_find(choice->chosen.record, marker))
        return vm_error_at(vm, span, "the marker `%s` is tied twice", marker->chars);
    int joint = find_joint(vm, choice->skeleton, joint_name->chars, span);
    if (joint == NO_JOINT) return false;
    record_set(vm, choice->chosen.record, marker, value_retain(*signal));
    array_push(&choice->ties, (Tie){joint, true});
    return true;
}

// marker: "joint", joint: "marker" or joint: ["marker", ...].
static bool choose_entry(Choice *choice, String *key, Value value) {
    if (value.type == TYPE_STRING) {
        bool is_by_marker =
            record_find(choice->all, key) && skeleton_find(choice->skeleton, value.string->chars) != NO_JOINT;
        bool is_by_joint =
            skeleton_find(choice->skeleton, key->chars) != NO_JOINT || record_find(choice->all, value.string);
        return is_by_joint && !is_by_marker ? choose_mapped(choice, value.string, key)
                                            : choose_mapped(choice, key, value.string);
    }
    if (value.type != TYPE_LIST)
        return argument_error(choice->vm, MAP, "a value in `map`", IS(STRING) | IS(LIST), value);
    for (size_t i = 0; i < list_count(value.list); i++) {
        Value marker = list_get(value.list, i);
        if (marker.type != TYPE_STRING) return argument_error(choice->vm, MAP, "a marker's name", IS(STRING), marker);
        if (!choose_mapped(choice, marker.string, key)) return false;
    }
    return true;
}

static bool choose_markers(Choice *choice, Value map) {
    Vm *vm = choice->vm;
    for (size_t i = 0; map.type == TYPE_RECORD && i < record_count(map.record); i++)
        if (!choose_entry(choice, record_name(map.record, i), record_value(map.record, i))) return false;
    for (size_t i = 0; i < record_count(choice->all); i++) {
        String *name = record_name(choice->all, i);
        int joint = skeleton_find(choice->skeleton, name->chars);
        if (joint == NO_JOINT || record_find(choice->chosen.record, name)) continue;
        record_set(vm, choice->chosen.record, name, value_retain(record_value(choice->all, i)));
        array_push(&choice->ties, (Tie){joint, false});
    }
    if (choice->ties.count) return true;
    vm_error_at(vm, vm_argument_span(vm, MARKERS), "no marker is named like a joint of the skeleton");
    diag_hint(vm->host.diags, "tie markers to joints, as in map: { \"%s\": \"%s\" }",
              record_name(choice->all, 0)->chars, choice->skeleton->joints.items[0].name);
    return false;
}

static bool is_ever_seen(const Markers *markers, size_t marker) {
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        if (marker_is_seen(markers, frame, marker)) return true;
    return false;
}

// `joints` is how many will be posed in each frame. With a skeleton, it is enough that one marker is seen.
static bool sample(Vm *vm, const Value *args, const Record *record, size_t joints, Markers *markers) {
    Span span = vm_argument_span(vm, MARKERS);
    if (record_count(record) > MOST_FITTED_MARKERS)
        return vm_error_at(vm, span, "cannot fit %zu markers; the most is %d", record_count(record),
                           MOST_FITTED_MARKERS);
    double duration = args[DURATION].type == TYPE_NIL ? NAN : args[DURATION].number;
    if (!markers_of_value(vm, record, duration, span, markers)) return false;
    size_t unseen = 0;
    for (size_t i = 0; i < markers->count; i++)
        if (!is_ever_seen(markers, i) && (++unseen == markers->count || args[SKELETON].type == TYPE_NIL))
            return vm_error_at(vm, span, "the marker `%s` is never seen", markers->names[i]);
    return vm_check_limit(vm, LIMIT_MEMORY, (double)markers->frame_count * (double)(joints * sizeof(Trs)));
}

static Movement *fit_given(Vm *vm, const Value *args, Markers *markers) {
    Skeleton *skeleton = skeleton_of_value(vm, args[SKELETON], vm_argument_span(vm, SKELETON));
    if (!skeleton) return NULL;
    Choice choice = {.vm = vm, .all = args[MARKERS].record, .skeleton = skeleton, .chosen = record_create(vm, 0)};
    Movement *clip = NULL;
    if (!skeleton->joints.count) {
        vm_error_at(vm, vm_argument_span(vm, SKELETON), "the skeleton has no joints");
    } else if (choose_markers(&choice, args[MAP]) &&
               sample(vm, args, choice.chosen.record, skeleton->joints.count, markers)) {
        Trs *poses = fit_poses(markers, skeleton, choice.ties.items);
        clip = clip_from_poses(skeleton, poses, markers->frame_count, markers->rate);
        free(poses);
    }
    array_free(&choice.ties);
    value_release(vm, choice.chosen);
    skeleton_release(skeleton);
    return clip;
}

static bool builtin_fit_skeleton(Vm *vm, const Value *args, Value *result) {
    const Record *record = args[MARKERS].record;
    if (!record_count(record)) return vm_error_at(vm, vm_argument_span(vm, MARKERS), "there are no markers to fit");
    if (args[DURATION].type != TYPE_NIL && !(args[DURATION].number >= 0 && isfinite(args[DURATION].number)))
        return vm_error_at(vm, vm_argument_span(vm, DURATION), "`duration` must be finite and at least 0");
    if (args[SKELETON].type == TYPE_NIL && args[MAP].type != TYPE_NIL)
        return vm_error_at(vm, vm_argument_span(vm, MAP), "`map` ties markers to joints, so it needs a `skeleton`");
    Markers markers = {0};
    Movement *clip = NULL;
    if (args[SKELETON].type != TYPE_NIL)
        clip = fit_given(vm, args, &markers);
    else if (sample(vm, args, record, 3 * record_count(record), &markers))
        clip = fit_inferred(&markers);
    markers_free(&markers);
    return clip && give(result, value_of_movement(vm, clip));
}

static const Builtin rows[] = {
#include "runtime/builtins/markers.def"
};
const BuiltinGroup markers_builtins = {"markers", rows, COUNT_OF(rows)};
