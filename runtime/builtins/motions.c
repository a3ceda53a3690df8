// Loading and editing motions.
#include "lang/base/hash.h"
#include "runtime/builtins/support.h"
#include "runtime/io/bvh.h"
#include "runtime/io/model.h"
#include "runtime/stage/model_node.h"
#include "runtime/stage/motion_value.h"
#include "runtime/stage/studio.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/files.h"

#include <string.h>
#include <sys/stat.h>

static Movement *load_bvh(Vm *vm, const char *path, const char *bytes, size_t length) {
    Span span = vm_argument_span(vm, 0);
    Text problem = {0}, warnings = {0};
    Movement *movement = read_bvh(bytes, length, &problem, &warnings);
    if (!movement) vm_file_error(vm, path, span, text_chars(&problem));
    for (const char *line = text_chars(&warnings); movement && *line; line += strcspn(line, "\n") + 1)
        diag_warning(vm->host.diags, span, "in `%s`: %.*s", path, (int)strcspn(line, "\n"), line);
    text_free(&problem);
    text_free(&warnings);
    return movement;
}

typedef struct {
    Asset asset;
    Movement *movement; // of a BVH file; NULL for a model, which is an asset of its own
} MotionFile;

static void motion_file_destroy(Vm *vm, Asset *self) {
    (void)vm;
    movement_release(((MotionFile *)self)->movement);
}

// Differs once the file has been written again.
static uint64_t digest_of_file(const char *path) {
    struct stat status;
    uint64_t digest = hash_bytes(KIND_Rig, path, strlen(path));
    if (stat(path, &status) != 0) return digest;
    return hash_bytes(hash_mix(digest, (uint64_t)status.st_size), &status.st_mtim, sizeof status.st_mtim);
}

// The file that the first argument names. Borrowed, or NULL after an error.
static const MotionFile *motion_file_load(Vm *vm, const char *path) {
    Assets *assets = &vm->host.studio->assets;
    uint64_t digest = digest_of_file(path);
    MotionFile *file = assets_find(assets, digest);
    if (file) return file;
    size_t length;
    char *bytes = vm_file_read(vm, path, vm_argument_span(vm, 0), &length);
    if (!bytes) return NULL;
    bool is_model = model_is_recognised(bytes, path);
    Movement *movement = is_model ? NULL : load_bvh(vm, path, bytes, length);
    free(bytes);
    if (!is_model && !movement) return NULL;
    file = mem_alloc(1, sizeof *file);
    *file = (MotionFile){{.destroy = motion_file_destroy, .bytes = is_model ? 0 : length}, movement};
    assets_add(assets, digest, &file->asset);
    return file;
}

static bool builtin_load_motion(Vm *vm, const Value *args, Value *result) {
    char *path = vm_file_path(vm, args[0].string);
    const MotionFile *file = motion_file_load(vm, path);
    Value clip = args[1];
    Movement *movement = NULL;
    if (file && !file->movement)
        movement = model_load_motion(vm, path, vm_argument_span(vm, 0), clip, vm_argument_span(vm, 1));
    else if (file && clip.type != TYPE_NIL && (clip.type != TYPE_NUMBER || clip.number != 0))
        vm_error_at(vm, vm_argument_span(vm, 1), "a BVH file has one clip, with no name");
    else if (file)
        movement = movement_retain(file->movement);
    free(path);
    return movement && give_movement(vm, movement, result);
}

static bool builtin_load_skeleton(Vm *vm, const Value *args, Value *result) {
    char *path = vm_file_path(vm, args[0].string);
    const MotionFile *file = motion_file_load(vm, path);
    Skeleton *skeleton = NULL;
    if (file)
        skeleton = file->movement ? skeleton_retain(file->movement->skeleton)
                                  : model_load_skeleton(vm, path, vm_argument_span(vm, 0));
    free(path);
    if (!skeleton) return false;
    *result = value_of_skeleton(vm, skeleton);
    skeleton_release(skeleton);
    return true;
}

static Movement *read_motion(Vm *vm, const Value *args, size_t index) {
    return movement_of_value(vm, args[index], vm_argument_span(vm, index));
}

// A motion with no skeleton of its own must name only joints of the one that it is mixed with.
static bool check_names(Vm *vm, const Movement *movement, size_t index, const Skeleton *skeleton) {
    for (size_t i = 0; skeleton && !movement->skeleton && i < movement->names.count; i++)
        if (find_joint(vm, skeleton, movement->names.items[i], vm_argument_span(vm, index)) == NO_JOINT) return false;
    return true;
}

static bool check_overlap(Vm *vm, const Movement *a, const Movement *b) {
    if (!a->skeleton || !b->skeleton || !b->names.count) return true;
    for (size_t i = 0; i < b->names.count; i++)
        if (skeleton_find(a->skeleton, b->names.items[i]) != NO_JOINT) return true;
    vm_error(vm, "these motions have no joint in common");
    return diag_hint(vm->host.diags, "`retarget` one to the skeleton of the other");
}

// Reads the first two arguments. The caller releases both, after failure too.
static bool read_pair(Vm *vm, const Value *args, Movement **a, Movement **b) {
    *a = read_motion(vm, args, 0);
    *b = *a ? read_motion(vm, args, 1) : NULL;
    return *b && check_names(vm, *a, 0, (*b)->skeleton) && check_names(vm, *b, 1, (*a)->skeleton) &&
           check_overlap(vm, *a, *b);
}

static bool read_share(Vm *vm, Value joints, size_t index, Share *share) {
    Value item = joints.type == TYPE_STRING ? joints : collection_get(joints, index);
    if (joints.type != TYPE_RECORD) {
        if (item.type != TYPE_STRING) return argument_error(vm, 3, "joints", IS(STRING), item);
        *share = (Share){item.string->chars, 1};
        return true;
    }
    *share = (Share){record_name(joints.record, index)->chars, item.type == TYPE_NUMBER ? item.number : -1};
    return (share->share >= 0 && share->share <= 1) ||
           vm_error_at(vm, vm_argument_span(vm, 3), "the share of `%s` must be a plain number from 0 to 1",
                       share->joint);
}

static bool builtin_blend(Vm *vm, const Value *args, Value *result) {
    Movement *a, *b;
    Dial *weight = NULL;
    Value joints = args[3];
    size_t count = value_is_collection(joints) ? collection_count(joints) : joints.type == TYPE_STRING;
    Share *shares = joints.type == TYPE_NIL ? NULL : mem_zeroed(count + 1, sizeof *shares);
    bool ok = read_pair(vm, args, &a, &b);
    for (size_t i = 0; ok && shares && i < count; i++) {
        const Skeleton *skeleton = a->skeleton ? a->skeleton : b->skeleton;
        ok = read_share(vm, joints, i, &shares[i]) &&
             (!skeleton || find_joint(vm, skeleton, shares[i].joint, vm_argument_span(vm, 3)) != NO_JOINT);
    }
    ok = ok && dial_of_value(vm, args[2], "weight", vm_argument_span(vm, 2), &weight) &&
         give_movement(vm, movement_blend(a, b, weight, shares, count), result);
    free(shares);
    movement_release(a);
    movement_release(b);
    return ok;
}

static bool builtin_layer(Vm *vm, const Value *args, Value *result) {
    Movement *base, *offsets;
    bool ok = read_pair(vm, args, &base, &offsets) && give_movement(vm, movement_layer(base, offsets), result);
    movement_release(base);
    movement_release(offsets);
    return ok;
}

// Of the second argument.
static bool check_amount(Vm *vm, const Value *args, const char *name) {
    return (args[1].number >= 0 && isfinite(args[1].number)) ||
           vm_error_at(vm, vm_argument_span(vm, 1), "`%s` must be finite and 0 or more, not %.14g", name,
                       args[1].number);
}

static bool check_ends(Vm *vm, const Movement *movement, const char *function) {
    if (isfinite(movement->duration)) return true;
    vm_error_at(vm, vm_argument_span(vm, 0), "`%s` needs a motion that ends", function);
    return diag_hint(vm->host.diags, "give it a length first, as in `trim(motion, 0, 2s)`");
}

static bool builtin_trim(Vm *vm, const Value *args, Value *result) {
    Movement *source = read_motion(vm, args, 0);
    if (!source) return false;
    double from = args[1].number, to = args[2].type == TYPE_NIL ? source->duration : args[2].number;
    bool ok = (isfinite(from) && from <= to) || vm_error(vm, "cannot trim from %.14g to %.14g seconds", from, to);
    ok = ok && give_movement(vm, movement_trim(source, from, to), result);
    movement_release(source);
    return ok;
}

static bool builtin_loop(Vm *vm, const Value *args, Value *result) {
    Movement *source = read_motion(vm, args, 0);
    bool ok = source && check_ends(vm, source, "loop") && check_amount(vm, args, "blend");
    if (ok && args[1].number > source->duration)
        ok = vm_error_at(vm, vm_argument_span(vm, 1), "`blend` is %.14g seconds, but the motion lasts %.6g",
                         args[1].number, source->duration);
    ok = ok && give_movement(vm, movement_loop(source, args[1].number, args[2].boolean), result);
    movement_release(source);
    return ok;
}

static bool builtin_smooth_motion(Vm *vm, const Value *args, Value *result) {
    Movement *source = read_motion(vm, args, 0);
    bool ok = source && check_amount(vm, args, "seconds") &&
              give_movement(vm, movement_smooth(source, args[1].number), result);
    movement_release(source);
    return ok;
}

static bool builtin_reduce_keys(Vm *vm, const Value *args, Value *result) {
    Movement *source = read_motion(vm, args, 0);
    bool ok = source && check_ends(vm, source, "reduce_keys") && check_amount(vm, args, "degrees") &&
              vm_check_limit(vm, LIMIT_MEMORY, movement_reduce_size(source) * sizeof(Trs)) &&
              vm_check_limit(vm, LIMIT_STEPS, movement_reduce_size(source) * source->cost) &&
              give_movement(vm, movement_reduce(source, args[1].number * (PI / 180), NULL), result);
    movement_release(source);
    return ok;
}

static const Builtin rows[] = {
#include "runtime/builtins/motions.def"
};
const BuiltinGroup motions_builtins = {"motions", rows, COUNT_OF(rows)};
