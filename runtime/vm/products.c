#include "runtime/vm/products.h"

#include "runtime/vm/object.h"
#include "runtime/vm/registers.h"

static const Scalar *components_of(const Value *value) { return ((const Numeric *)value->object)->components; }

static void compose_quats(Vm *vm, const Scalar *a, const Scalar *b, Value *place) {
    double aw = a[0].number, ax = a[1].number, ay = a[2].number, az = a[3].number;
    double bw = b[0].number, bx = b[1].number, by = b[2].number, bz = b[3].number;
    Scalar product[] = {
        scalar(aw * bw - (ax * bx + ay * by + az * bz)), scalar(bx * aw + ax * bw + (ay * bz - az * by)),
        scalar(by * aw + ay * bw + (az * bx - ax * bz)), scalar(bz * aw + az * bw + (ax * by - ay * bx))};
    Value quat = value_from_scalars(vm, TYPE_QUAT, product);
    register_take(vm, place, &quat);
}

static void rotate_vector(Vm *vm, const Scalar *q, const volatile double *v, Value *place) {
    double w = q[0].number, x = q[1].number, y = q[2].number, z = q[3].number, vx = v[0], vy = v[1], vz = v[2];
    double ww = w * w, xx = x * x, yy = y * y, zz = z * z, length_squared = ww + (xx + yy + zz);
    double wx = 2 * x * w, wy = 2 * y * w, wz = 2 * z * w, xy = 2 * x * y, yz = 2 * y * z, zx = 2 * z * x;
    register_set_vec3(vm, place, ((ww + xx - (yy + zz)) * vx + (xy - wz) * vy + (zx + wy) * vz) / length_squared,
                      ((xy + wz) * vx + (ww + yy - (xx + zz)) * vy + (yz - wx) * vz) / length_squared,
                      ((zx - wy) * vx + (yz + wx) * vy + (ww + zz - (xx + yy)) * vz) / length_squared);
}

static void transform_point(Vm *vm, const Scalar *m, const volatile double *p, Value *place) {
    double x = p[0], y = p[1], z = p[2], moved[3];
    for (int i = 0; i < 3; i++)
        moved[i] = m[i].number * x + m[3 + i].number * y + m[6 + i].number * z + m[9 + i].number;
    register_set_vec3(vm, place, moved[0], moved[1], moved[2]);
}

bool multiply_plainly(Vm *vm, const Value *a, const Value *b, Value *place) {
    if (a->type == TYPE_QUAT && b->type == TYPE_QUAT)
        compose_quats(vm, components_of(a), components_of(b), place);
    else if (a->type == TYPE_QUAT && b->type == TYPE_VEC3)
        rotate_vector(vm, components_of(a), b->vector, place);
    else if (a->type == TYPE_TRANSFORM && b->type == TYPE_VEC3)
        transform_point(vm, components_of(a), b->vector, place);
    else
        return false;
    return true;
}
