// Quaternions and transforms.
#include "runtime/builtins/support.h"
#include "runtime/vm/collections.h"

static bool give_transform(Vm *vm, Value *result, SAffine m) {
    Scalar columns[MAX_WIDTH];
    saffine_store(&m, columns);
    return give(result, value_from_scalars(vm, TYPE_TRANSFORM, columns));
}

static bool builtin_quat(Vm *vm, const Value *args, Value *result) {
    Scalar q[4];
    for (int i = 0; i < 4; i++) q[i] = read_scalar(vm, &args[i]);
    return give_quat(vm, result, squat_load(q));
}

static bool builtin_axis_angle(Vm *vm, const Value *args, Value *result) {
    return give_quat(vm, result, squat_axis_angle(vm->graph, read_vector(vm, &args[0]), read_scalar(vm, &args[1])));
}

static bool turn_about(Vm *vm, int axis, const Value *args, Value *result) {
    return give_quat(vm, result, squat_about(vm->graph, axis, read_scalar(vm, &args[0])));
}

static bool builtin_rotate_x(Vm *vm, const Value *args, Value *result) { return turn_about(vm, 0, args, result); }
static bool builtin_rotate_y(Vm *vm, const Value *args, Value *result) { return turn_about(vm, 1, args, result); }
static bool builtin_rotate_z(Vm *vm, const Value *args, Value *result) { return turn_about(vm, 2, args, result); }

static bool check_order(Vm *vm, const Value *args, size_t index) {
    if (euler_order_is_valid(args[index].string->chars)) return true;
    vm_error_at(vm, vm_argument_span(vm, index),
                "`order` must be three axes with none twice in a row, such as \"YXZ\"");
    return diag_hint(vm->host.diags, "use all capitals for axes that turn with the object, or none for fixed axes");
}

static bool builtin_euler(Vm *vm, const Value *args, Value *result) {
    Scalar angles[3];
    for (int i = 0; i < 3; i++) angles[i] = read_scalar(vm, &args[i + 1]);
    return check_order(vm, args, 0) && give_quat(vm, result, squat_euler(vm->graph, args[0].string->chars, angles));
}

static bool builtin_to_euler(Vm *vm, const Value *args, Value *result) {
    if (!check_order(vm, args, 1)) return false;
    Scalar angles[3];
    squat_to_euler(vm->graph, read_quat(vm, &args[0]), args[1].string->chars, angles);
    return give_vector(vm, result, TYPE_VEC3, svec3_load(angles));
}

static bool builtin_conjugate(Vm *vm, const Value *args, Value *result) {
    return give_quat(vm, result, squat_conjugate(vm->graph, read_quat(vm, &args[0])));
}

static bool no_inverse_error(Vm *vm, const char *what) {
    return vm_error_at(vm, vm_argument_span(vm, 0), "%s has no inverse", what);
}

static bool builtin_inverse(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    Scalar components[MAX_WIDTH];
    if (value_scalars(vm, args[0], components) == 4) {
        SQuat q = squat_load(components);
        if (squat_dot(g, q, q).number == 0) return no_inverse_error(vm, "a zero quat");
        return give_quat(vm, result, squat_inverse(g, q));
    }
    SAffine m = saffine_load(components);
    if (saffine_determinant(g, &m).number == 0) return no_inverse_error(vm, "a transform that flattens");
    return give_transform(vm, result, saffine_inverse(g, &m));
}

static bool builtin_slerp(Vm *vm, const Value *args, Value *result) {
    SQuat a = read_quat(vm, &args[0]), b = read_quat(vm, &args[1]);
    return give_quat(vm, result, squat_slerp(vm->graph, a, b, read_scalar(vm, &args[2])));
}

static bool builtin_angle_between(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    Graph *g = vm->graph;
    if (read_type(&args[0]) == TYPE_QUAT)
        return give_number(vm, result, squat_angle_between(g, read_quat(vm, &args[0]), read_quat(vm, &args[1])));
    return give_number(vm, result, svec3_angle_between(g, read_vector(vm, &args[0]), read_vector(vm, &args[1])));
}

static bool builtin_look_rotation(Vm *vm, const Value *args, Value *result) {
    SVec3 direction = read_vector(vm, &args[0]), up = read_vector(vm, &args[1]), forward = read_vector(vm, &args[2]);
    return give_quat(vm, result, squat_look(vm->graph, direction, forward, up));
}

static bool builtin_from_to(Vm *vm, const Value *args, Value *result) {
    return give_quat(vm, result, squat_from_to(vm->graph, read_vector(vm, &args[0]), read_vector(vm, &args[1])));
}

static bool builtin_to_axis_angle(Vm *vm, const Value *args, Value *result) {
    SVec3 axis;
    Scalar angle;
    squat_to_axis_angle(vm->graph, read_quat(vm, &args[0]), &axis, &angle);
    Value record = record_create(vm, 2);
    record_set_chars(vm, record.record, "axis", value_from_scalars(vm, TYPE_VEC3, (Scalar[]){axis.x, axis.y, axis.z}));
    record_set_chars(vm, record.record, "angle", value_from_scalars(vm, TYPE_NUMBER, &angle));
    return give(result, record);
}

static SQuat read_rotation(Vm *vm, const Value *value) {
    if (read_type(value) == TYPE_QUAT) return read_quat(vm, value);
    return squat_from_angles(vm->graph, read_vector(vm, value));
}

static bool builtin_transform(Vm *vm, const Value *args, Value *result) {
    SVec3 translate = read_vector(vm, &args[0]), scale = read_vector(vm, &args[2]);
    if (read_type(&args[2]) == TYPE_NUMBER) scale.z = scale.y = scale.x;
    return give_transform(vm, result, saffine_compose(vm->graph, translate, read_rotation(vm, &args[1]), scale));
}

static bool builtin_matrix(Vm *vm, const Value *args, Value *result) {
    SVec3 x = read_vector(vm, &args[0]), y = read_vector(vm, &args[1]), z = read_vector(vm, &args[2]);
    return give_transform(vm, result, (SAffine){x, y, z, read_vector(vm, &args[3])});
}

static const Builtin rows[] = {
#include "runtime/builtins/rotations.def"
};
const BuiltinGroup rotations_builtins = {"rotations", rows, COUNT_OF(rows)};
