#include "runtime/signal/curve.h"

#include "lang/base/memory.h"
#include "runtime/signal/wide.h"

// Room for `count` columns, each with a cell for every stretch, for free().
static Scalar *columns_create(const Curve *curve, size_t count) {
    return mem_zeroed(curve->count, count * sizeof(Scalar));
}

// The current stretch's cell. A column that never changes, as many do not, costs nothing.
static Scalar pick(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *column) {
    size_t same = 1;
    while (same < curve->count && column[same].bits == column[0].bits) same++;
    Scalar cell = column[0];
    if (same < curve->count) s_lookup(graph, column, curve->count, 1, place->stretch, &cell);
    return cell;
}

static bool is_last(const Curve *curve, size_t key) { return key + 1 == curve->count; }

static double duration(const Curve *curve, size_t stretch) { return curve->times[stretch + 1] - curve->times[stretch]; }

// Frame 3 at 10 a second must reach the key at 0.1 + 0.2, whichever way the two were rounded.
static Scalar with_slack(Graph *graph, const Curve *curve, Scalar time) {
    if (scalar_inputs(time) & ~READS(TIME)) return time; // in floats it would add nothing
    return s_add(graph, time, scalar(1e-11 * fmin(curve->times[curve->count - 1] - curve->times[0], 1)));
}

// Brings a time in among the keys.
static Scalar fold_time(Graph *graph, const Curve *curve, Scalar time, Scalar *cycles) {
    Scalar first = scalar(curve->times[0]), last = scalar(curve->times[curve->count - 1]);
    *cycles = scalar(0);
    if (curve->repeat != REPEAT_HOLD) {
        Scalar period = s_sub(graph, last, first);
        Scalar passes = s_floor(graph, s_div(graph, s_sub(graph, with_slack(graph, curve, time), first), period));
        passes = s_select(graph, s_equal(graph, time, last), scalar(0), passes); // the last key is not yet outside
        time = s_sub(graph, time, s_mul(graph, passes, period));
        if (curve->repeat == REPEAT_MIRROR)
            time =
                s_select(graph, s_mod(graph, passes, scalar(2)), s_sub(graph, last, s_sub(graph, time, first)), time);
        if (curve->repeat == REPEAT_EXTEND) *cycles = passes;
    }
    return s_min(graph, s_max(graph, time, first), last);
}

CurvePlace curve_locate(Graph *graph, const Curve *curve, Scalar time) {
    CurvePlace place;
    time = fold_time(graph, curve, time, &place.cycles);
    place.stretch = s_search(graph, curve->times, curve->count, with_slack(graph, curve, time));
    Scalar *starts = columns_create(curve, 2), *durations = starts + curve->count;
    for (size_t i = 0; i < curve->count; i++) {
        starts[i] = scalar(curve->times[i]);
        durations[i] = scalar(duration(curve, is_last(curve, i) ? i - 1 : i));
    }
    Scalar since = s_sub(graph, time, pick(graph, curve, &place, starts));
    if (!(scalar_inputs(time) & ~READS(TIME))) since = s_max(graph, since, scalar(0));
    place.elapsed = s_div(graph, since, pick(graph, curve, &place, durations));
    place.progress = curve->shape == CURVE_STEP ? scalar(0) : place.elapsed;
    free(starts);
    return place;
}

// Tangents. `changes` is a column of how much one component changes over each stretch.

static bool is_cubic(const Curve *curve) { return curve->shape == CURVE_SPLINE || curve->shape == CURVE_SMOOTH; }

static Scalar chord_slope(Graph *graph, const Curve *curve, const Scalar *changes, size_t stretch) {
    return s_div(graph, changes[stretch], scalar(duration(curve, stretch)));
}

static Scalar spline_slope(Graph *graph, const Curve *curve, const Scalar *changes, size_t key) {
    Scalar change = s_add(graph, changes[key - 1], changes[key]);
    return s_div(graph, change, scalar(curve->times[key + 1] - curve->times[key - 1]));
}

// Fritsch and Butland's weighted harmonic mean of the two chords, which is never over three times either of them.
static Scalar monotone_slope(Graph *graph, const Curve *curve, const Scalar *changes, size_t key) {
    Scalar before = chord_slope(graph, curve, changes, key - 1), after = chord_slope(graph, curve, changes, key);
    double share = (1 + duration(curve, key) / (curve->times[key + 1] - curve->times[key - 1])) / 3;
    Scalar product = s_mul(graph, before, after);
    Scalar divisor = s_add(graph, s_mul(graph, after, scalar(share)), s_mul(graph, before, scalar(1 - share)));
    return s_select(graph, s_less(graph, scalar(0), product), s_div(graph, product, divisor), scalar(0));
}

// How far the tangent at one of a stretch's two keys departs from the chord, over the stretch's duration.
static Scalar bend(Graph *graph, const Curve *curve, const Scalar *changes, size_t stretch, size_t key) {
    if (is_last(curve, stretch) || curve->is_eased[stretch]) return scalar(0);
    bool is_end = key == 0 || is_last(curve, key), is_smooth = curve->shape == CURVE_SMOOTH;
    Scalar tangent;
    if (is_end && is_smooth) {
        tangent = scalar(0);
    } else if (is_end || curve->is_eased[key - 1] || curve->is_eased[key]) {
        tangent = changes[stretch];
    } else {
        Scalar slope = (is_smooth ? monotone_slope : spline_slope)(graph, curve, changes, key);
        tangent = s_mul(graph, slope, scalar(duration(curve, stretch)));
    }
    return s_sub(graph, s_mul(graph, tangent, scalar(1 - curve->tension)), changes[stretch]);
}

// Numbers

static bool is_zero(Scalar s) { return s.number == 0; }

// start + u * (change + (1 - u) * (leaving - u * (leaving + arriving))): the Hermite cubic, as bends from the chord.
static Scalar blend_component(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys,
                              size_t stride, Scalar *columns) {
    size_t count = curve->count;
    Scalar *starts = columns, *changes = starts + count, *leaving = changes + count, *both = leaving + count;
    for (size_t i = 0; i < count; i++) {
        starts[i] = keys[i * stride];
        changes[i] = is_last(curve, i) ? scalar(0) : s_sub(graph, keys[(i + 1) * stride], starts[i]);
    }
    Scalar value = pick(graph, curve, place, starts), u = place->progress;
    if (!is_zero(u)) {
        Scalar rate = pick(graph, curve, place, changes);
        if (is_cubic(curve)) {
            for (size_t i = 0; i < count; i++) {
                leaving[i] = bend(graph, curve, changes, i, i);
                both[i] = s_add(graph, leaving[i], bend(graph, curve, changes, i, i + 1));
            }
            Scalar turned = s_mul(graph, u, pick(graph, curve, place, both));
            Scalar bent = s_sub(graph, pick(graph, curve, place, leaving), turned);
            rate = s_add(graph, rate, s_mul(graph, s_sub(graph, scalar(1), u), bent));
        }
        value = s_add(graph, value, s_mul(graph, u, rate));
    }
    if (is_zero(place->cycles)) return value;
    return s_add(graph, value, s_mul(graph, place->cycles, s_sub(graph, starts[count - 1], starts[0])));
}

void curve_components(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, int width,
                      Scalar *out) {
    Scalar *columns = columns_create(curve, 4);
    for (int i = 0; i < width; i++) out[i] = blend_component(graph, curve, place, keys + i, (size_t)width, columns);
    free(columns);
}

// Rotations

// Leaves a quaternion that is of unit length but for rounding as it is, so that a key comes back unchanged.
static SQuat unit(Graph *graph, SQuat q) {
    return fabs(squat_dot(graph, q, q).number - 1) < 1e-14 ? q : squat_normalize(graph, q);
}

// The shortest turn from a to b in a's own frame: along its axis, and as long as its angle.
static SVec3 turn_between(Graph *graph, SQuat a, SQuat b) {
    SVec3 axis;
    Scalar angle;
    squat_to_axis_angle(graph, squat_mul(graph, squat_conjugate(graph, a), b), &axis, &angle);
    return svec3_scale(graph, axis, angle);
}

static SQuat turned(Graph *graph, SQuat q, SVec3 turn, Scalar times) {
    return squat_mul(graph, q, squat_axis_angle(graph, turn, s_mul(graph, svec3_length(graph, turn), times)));
}

static SQuat pick_rotation(Graph *graph, const Curve *curve, const CurvePlace *place, const SQuat *rotations) {
    Scalar *columns = columns_create(curve, 4), cells[4];
    for (size_t i = 0; i < curve->count; i++) {
        squat_store(rotations[i], cells);
        for (size_t c = 0; c < 4; c++) columns[c * curve->count + i] = cells[c];
    }
    for (size_t c = 0; c < 4; c++) cells[c] = pick(graph, curve, place, columns + c * curve->count);
    free(columns);
    return squat_load(cells);
}

// Replaces the ends of each stretch by squad's inner control points, placed to give the tangents that numbers would
// have.
static void place_controls(Graph *graph, const Curve *curve, SQuat *starts, SQuat *ends) {
    Scalar *x = columns_create(curve, 3), *y = x + curve->count, *z = y + curve->count;
    for (size_t i = 0; !is_last(curve, i); i++) {
        SVec3 turn = turn_between(graph, starts[i], ends[i]);
        x[i] = turn.x;
        y[i] = turn.y;
        z[i] = turn.z;
    }
    for (size_t i = 0; !is_last(curve, i); i++) {
        for (size_t key = i; key <= i + 1; key++) {
            SVec3 bends = {bend(graph, curve, x, i, key), bend(graph, curve, y, i, key), bend(graph, curve, z, i, key)};
            SQuat *control = key == i ? &starts[i] : &ends[i];
            *control = turned(graph, *control, bends, scalar(key == i ? 0.5 : -0.5));
        }
    }
    free(x);
}

static SQuat along_arc(Graph *graph, const Curve *curve, const CurvePlace *place, const SQuat *starts,
                       const SQuat *ends) {
    SQuat start = pick_rotation(graph, curve, place, starts);
    if (is_zero(place->progress)) return start;
    return squat_arc(graph, start, pick_rotation(graph, curve, place, ends), place->progress);
}

void curve_rotation(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, Scalar out[4]) {
    size_t count = curve->count;
    SQuat *starts = mem_zeroed(count, 2 * sizeof *starts), *ends = starts + count;
    for (size_t i = 0; i < count; i++) starts[i] = unit(graph, squat_load(keys + 4 * i));
    for (size_t i = 0; i < count; i++)
        ends[i] = is_last(curve, i) ? starts[i] : squat_align(graph, starts[i + 1], starts[i]);
    SQuat first = starts[0], last = starts[count - 1], q = along_arc(graph, curve, place, starts, ends);
    if (is_cubic(curve)) {
        place_controls(graph, curve, starts, ends);
        Scalar u = place->progress, weight = s_mul(graph, s_add(graph, u, u), s_sub(graph, scalar(1), u));
        q = squat_arc(graph, q, along_arc(graph, curve, place, starts, ends), weight);
    }
    if (!is_zero(place->cycles)) {
        // Each pass turns the whole curve by what takes its first key to its last.
        SVec3 pass = squat_rotate(graph, first, turn_between(graph, first, last));
        q = squat_mul(graph, turned(graph, squat_identity(), pass, place->cycles), q);
    }
    squat_store(q, out);
    free(starts);
}

// Transforms

// Turns a transform's axes and leaves its origin.
static void turn_axes(Graph *graph, SQuat q, const Scalar from[12], Scalar to[12]) {
    SAffine m = saffine_load(from);
    m = (SAffine){squat_rotate(graph, q, m.x), squat_rotate(graph, q, m.y), squat_rotate(graph, q, m.z), m.origin};
    saffine_store(&m, to);
}

static bool is_below_zero(Scalar s) { return scalar_is_plain(s) && s.number < 0; }

static bool is_mirror(Graph *graph, const Scalar key[12]) {
    SAffine m = saffine_load(key);
    return is_below_zero(saffine_determinant(graph, &m));
}

static bool is_point(const Scalar key[12]) {
    for (int i = 0; i < 9; i++)
        if (!is_zero(key[i])) return false;
    return true;
}

static SQuat rotation_of_key(Graph *graph, const Scalar key[12]) {
    SAffine m = saffine_load(key);
    return saffine_rotation(graph, &m);
}

// A mirror is taken apart as one in X. This half turn makes it one in the axis that needs the least turning, where a
// mirror first meets a key that is not one.
static SQuat mirror_turn(Graph *graph, const Curve *curve, const Scalar *keys) {
    const SQuat turns[] = {
        squat_identity(), {scalar(0), scalar(0), scalar(0), scalar(1)}, {scalar(0), scalar(0), scalar(1), scalar(0)}};
    for (size_t i = 1; i < curve->count; i++) {
        const Scalar *before = keys + 12 * (i - 1), *after = keys + 12 * i;
        bool ends_mirrored = is_mirror(graph, after);
        if (is_mirror(graph, before) == ends_mirrored || is_point(before) || is_point(after)) continue;
        SQuat mirrored = rotation_of_key(graph, ends_mirrored ? after : before);
        SQuat other = rotation_of_key(graph, ends_mirrored ? before : after), best = turns[0];
        double nearest = 0;
        for (size_t k = 0; k < COUNT_OF(turns); k++) {
            Scalar cosine = squat_dot(graph, squat_mul(graph, mirrored, turns[k]), other);
            if (!scalar_is_plain(cosine) || fabs(cosine.number) <= nearest + 1e-9) continue;
            nearest = fabs(cosine.number);
            best = turns[k];
        }
        return best;
    }
    return turns[0];
}

void curve_transform(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, Scalar out[12]) {
    if (is_zero(place->progress) && is_zero(place->cycles)) { // there is nothing to blend
        curve_components(graph, curve, place, keys, 12, out);
        return;
    }
    Scalar *rotations = columns_create(curve, 4), *unturned = columns_create(curve, 12), rotation[4];
    SQuat half_turn = mirror_turn(graph, curve, keys);
    // A scale of 0 leaves no rotation, so such a key borrows the one before, or else the first that there is.
    size_t lender = 0;
    while (!is_last(curve, lender) && is_point(keys + 12 * lender)) lender++;
    for (size_t i = 0; i < curve->count; i++) {
        if (!is_point(keys + 12 * i)) lender = i;
        SQuat q = rotation_of_key(graph, keys + 12 * lender);
        if (is_mirror(graph, keys + 12 * lender)) q = squat_mul(graph, q, half_turn);
        squat_store(q, rotations + 4 * i);
        turn_axes(graph, squat_conjugate(graph, q), keys + 12 * i, unturned + 12 * i);
    }
    curve_rotation(graph, curve, place, rotations, rotation);
    curve_components(graph, curve, place, unturned, 12, out);
    turn_axes(graph, squat_load(rotation), out, out);
    free(rotations);
    free(unturned);
}
