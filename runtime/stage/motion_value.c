// Motions as a script's values.
#include "runtime/stage/motion_value.h"

#include "runtime/signal/algebra.h"
#include "runtime/vm/collections.h"

#include <string.h>

typedef struct {
    Opaque opaque;
    Movement *movement;
    Value skeleton; // nil until it is asked for
} MotionValue;

static void destroy_motion(Vm *vm, Opaque *opaque) {
    MotionValue *self = (MotionValue *)opaque;
    value_release(vm, self->skeleton);
    movement_release(self->movement);
}

static void describe_motion(const Opaque *opaque, Text *out) {
    const Movement *movement = ((const MotionValue *)opaque)->movement;
    text_format(out, "<motion of %zu joint%s, ", movement->names.count, movement->names.count == 1 ? "" : "s");
    if (isfinite(movement->duration))
        text_format(out, "%.6g s>", movement->duration);
    else
        text_add(out, "endless>");
}

static bool list_names(Vm *vm, const Movement *movement, Value *out) {
    Value list = list_create(vm, movement->names.count);
    for (size_t i = 0; i < movement->names.count; i++) {
        const char *name = movement->names.items[i];
        if (list_push(vm, list.list, value_string(vm, name, strlen(name)))) continue;
        value_release(vm, list);
        return false;
    }
    *out = list;
    return true;
}

static bool motion_field(Vm *vm, const Opaque *opaque, const String *name, Value *out) {
    MotionValue *self = (MotionValue *)opaque;
    const Movement *movement = self->movement;
    if (strcmp(name->chars, "joints") == 0) return list_names(vm, movement, out);
    if (strcmp(name->chars, "duration") == 0) {
        *out = value_number(movement->duration);
        return true;
    }
    if (strcmp(name->chars, "skeleton") == 0) {
        if (self->skeleton.type == TYPE_NIL && movement->skeleton)
            self->skeleton = value_of_skeleton(vm, movement->skeleton);
        *out = value_retain(self->skeleton);
        return true;
    }
    vm_error(vm, "a motion has no field `%s`", name->chars);
    return diag_hint(vm->host.diags, "it has `duration`, `joints` and `skeleton`");
}

static uint64_t motion_digest(const Opaque *self) { return ((const MotionValue *)self)->movement->digest; }

static const OpaqueClass motion_class = {.name = "motion",
                                         .destroy = destroy_motion,
                                         .describe = describe_motion,
                                         .field = motion_field,
                                         .digest = motion_digest};

bool value_is_motion(Value value) { return value.type == TYPE_OPAQUE && value.opaque->class == &motion_class; }

Value value_of_movement(Vm *vm, Movement *movement) {
    MotionValue *self = opaque_create(vm, TYPE_OPAQUE, &motion_class, sizeof *self);
    self->movement = movement;
    return value_of(&self->opaque.object);
}

bool give_movement(Vm *vm, Movement *movement, Value *out) {
    if (!vm_check_limit(vm, LIMIT_NESTING, (double)movement->depth) ||
        !vm_check_limit(vm, LIMIT_CALLS, movement->cost)) {
        movement_release(movement);
        return false;
    }
    *out = value_of_movement(vm, movement);
    return true;
}

static bool check_formulas(Vm *vm, Value value, const char *subject, Span span) {
    Inputs others = value_inputs(value) & ~READS(TIME);
    if (others)
        return vm_error_at(vm, span, "in a motion, `%s` can vary with time, not with %s", subject,
                           input_name((Input)__builtin_ctz(others)));
    Scalar parts[MAX_WIDTH];
    for (int i = 0, width = value_scalars(vm, value, parts); i < width; i++)
        if (scalar_is_plain(parts[i]) && !isfinite(parts[i].number))
            return vm_error_at(vm, span, "`%s` must be finite", subject);
    return true;
}

static bool read_offset(Vm *vm, const char *name, Value value, Span span, Scalar *out) {
    Type type = value_type(value);
    if (type != TYPE_QUAT && type != TYPE_TRANSFORM) {
        vm_type_error(vm, span, name, IS(QUAT) | IS(TRANSFORM), value);
        if (type == TYPE_VEC3)
            return diag_hint(vm->host.diags, "write `transform(rotate: v)` for degrees of pitch, yaw and roll, or "
                                             "`transform(translate: v)` for an offset");
        return diag_hint(vm->host.diags,
                         "a joint moves by such as `rotate_z(30)` or `transform(translate: (0, 1, 0))`");
    }
    if (!check_formulas(vm, value, name, span)) return false;
    Scalar parts[MAX_WIDTH];
    value_scalars(vm, value, parts);
    if (type == TYPE_QUAT) {
        svec3_store(svec3(0, 0, 0), out);
        squat_store(squat_load(parts), out + 3);
        svec3_store(svec3(1, 1, 1), out + 7);
    } else {
        SAffine transform = saffine_load(parts);
        svec3_store(transform.origin, out);
        squat_store(saffine_rotation(vm->graph, &transform), out + 3);
        svec3_store(saffine_scale(vm->graph, &transform), out + 7);
    }
    return true;
}

static Movement *movement_of_record(Vm *vm, const Record *record, Span span) {
    size_t count = record_count(record), mark = graph_mark(vm->graph);
    const char **names = mem_alloc(count, sizeof *names);
    Scalar *formulas = mem_alloc(count, FORMULAS_PER_JOINT * sizeof *formulas);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        names[i] = record_name(record, i)->chars;
        ok = read_offset(vm, names[i], record_value(record, i), span, formulas + i * FORMULAS_PER_JOINT);
    }
    Movement *movement =
        ok ? movement_of_formulas(names, count, dial_create(formulas, count * FORMULAS_PER_JOINT)) : NULL;
    graph_sweep(vm->graph, mark);
    free(formulas);
    free(names);
    return movement;
}

Movement *movement_of_value(Vm *vm, Value value, Span span) {
    if (value_is_motion(value)) return movement_retain(((MotionValue *)value.opaque)->movement);
    if (value.type == TYPE_RECORD) return movement_of_record(vm, value.record, span);
    vm_error_at(vm, span, "expected a motion or a record of joint names, not %s", described(value).text);
    return NULL;
}

bool dial_of_value(Vm *vm, Value value, const char *subject, Span span, Dial **dial) {
    if (value_type(value) != TYPE_NUMBER) return vm_type_error(vm, span, subject, IS(NUMBER), value);
    if (!check_formulas(vm, value, subject, span)) return false;
    Scalar formula;
    value_scalars(vm, value, &formula);
    *dial = dial_create(&formula, 1);
    return true;
}

bool motion_retime(Vm *vm, Value motion, Value time, Value *out) {
    Dial *clock = NULL;
    return dial_of_value(vm, time, "time", vm_span(vm), &clock) &&
           give_movement(vm, movement_retime(((MotionValue *)motion.opaque)->movement, clock), out);
}
