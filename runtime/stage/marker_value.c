#include "runtime/stage/marker_value.h"

#include "lang/base/hash.h"
#include "runtime/signal/calls.h"
#include "runtime/vm/collections.h"

#include <stdatomic.h>

#define DEFAULT_RATE 60.0
#define DEFAULT_SECONDS 10.0

// One captured marker.
typedef struct {
    atomic_size_t references;
    size_t count;
    double rate;
    bool *seen;
    Float3 points[];
} Path;

static double frame_at(const Path *path, double time) {
    return fmin(fmax(time * path->rate, 0), (double)(path->count - 1));
}

static void path_sample(void *data, const double *time, double *xyz) {
    const Path *path = data;
    double frame = frame_at(path, *time);
    Vec3 place = vec3_lerp(to_vec3(path->points[(size_t)frame]), to_vec3(path->points[(size_t)ceil(frame)]),
                           frame - floor(frame));
    xyz[0] = place.x;
    xyz[1] = place.y;
    xyz[2] = place.z;
}

static void path_retain(void *data) { ((Path *)data)->references++; }

static void path_release(void *data) {
    Path *path = data;
    if (--path->references) return;
    free(path->seen);
    free(path);
}

static const ExternClass path_class = {"marker", path_sample, NULL, path_retain, path_release};

// Nil if it is never seen.
static Value marker_signal(Vm *vm, const Markers *markers, size_t marker, Value time) {
    size_t count = markers->frame_count;
    Path *path = mem_zeroed(1, sizeof *path + count * sizeof(Float3));
    path->references = 1;
    path->count = count;
    path->rate = markers->rate;
    path->seen = mem_alloc(count, sizeof(bool));
    for (size_t frame = 0; frame < count; frame++) path->seen[frame] = marker_is_seen(markers, frame, marker);
    Value signal = value_nil();
    if (marker_bridge(markers, marker, path->points)) {
        uint64_t digest = hash_bytes(hash_bytes(0, &path->rate, sizeof path->rate), path->seen, count);
        Extern function = {&path_class, path, hash_bytes(digest, path->points, count * sizeof(Float3)), 1, 3, 0};
        Scalar clock, xyz[3];
        value_scalars(vm, time, &clock);
        s_extern(vm->graph, &function, &clock, xyz);
        signal = value_from_scalars(vm, TYPE_VEC3, xyz);
    }
    path_release(path);
    return signal;
}

Value value_of_markers(Vm *vm, const Markers *markers) {
    Value record = record_create(vm, markers->count), time = value_input(vm, INPUT_TIME, vm_span(vm));
    for (size_t i = 0; i < markers->count; i++) {
        Value signal = marker_signal(vm, markers, i, time);
        if (signal.type != TYPE_NIL) record_set_chars(vm, record.record, markers->names[i], signal);
    }
    value_release(vm, time);
    return record;
}

typedef struct {
    Graph *graph;
    Markers *markers;
    size_t marker;
    double duration; // of the longest capture so far, or NaN
} Sampler;

// A capture may have been shifted in time, or made to play at another speed.
static void note_capture(void *context, const Extern *function, const Scalar *clock) {
    Sampler *sampler = context;
    const Path *path = function->data;
    double start = scalar_at(sampler->graph, *clock, 0), speed = scalar_at(sampler->graph, *clock, 1) - start;
    if (!isfinite(speed) || speed == 0) return;
    double end = speed > 0 ? (double)(path->count - 1) / path->rate : 0;
    sampler->duration = fmax(sampler->duration, fmax(0, (end - start) / speed));
    sampler->markers->rate = fmax(sampler->markers->rate, path->rate * fabs(speed));
}

static void copy_gaps(void *context, const Extern *function, const Scalar *clock) {
    const Sampler *sampler = context;
    const Path *path = function->data;
    for (size_t frame = 0; frame < sampler->markers->frame_count; frame++) {
        double time = scalar_at(sampler->graph, *clock, (double)frame / sampler->markers->rate);
        if (!path->seen[lround(frame_at(path, time))])
            *marker_at(sampler->markers, frame, sampler->marker) = MARKER_GAP;
    }
}

static bool read_signals(Vm *vm, const Record *record, Span span, Markers *markers, Scalar *signals) {
    for (size_t i = 0; i < record_count(record); i++) {
        const char *name = record_name(record, i)->chars;
        Value value = record_value(record, i);
        if (value_type(value) != TYPE_VEC3)
            return vm_error_at(vm, span, "the marker `%s` must be a vec3, not %s", name, described(value).text);
        if (value_inputs(value) & ~((Inputs)1 << INPUT_TIME))
            return vm_error_at(vm, span, "the marker `%s` may depend on nothing but time", name);
        value_scalars(vm, value, &signals[3 * i]);
        markers_add(markers, mem_string(name));
    }
    return true;
}

static void sample_frame(Graph *graph, const Scalar *signals, size_t frame, Markers *markers) {
    double time = (double)frame / markers->rate;
    for (size_t i = 0; i < markers->count; i++) {
        const Scalar *xyz = &signals[3 * i];
        Vec3 place = {scalar_at(graph, xyz[0], time), scalar_at(graph, xyz[1], time), scalar_at(graph, xyz[2], time)};
        *marker_at(markers, frame, i) = vec3_length(place) < 1e15 ? to_float3(place) : MARKER_GAP;
    }
}

static bool ends_still(const Markers *markers) {
    if (markers->frame_count < 2) return false;
    const Float3 *last = marker_at(markers, markers->frame_count - 1, 0), *before = last - markers->count;
    for (size_t i = 0; i < markers->count; i++)
        if (float3_length(float3_sub(last[i], before[i])) != 0) return false;
    return true;
}

static bool sample_signals(Vm *vm, const Scalar *signals, double duration, Markers *markers) {
    Sampler sampler = {vm->graph, markers, 0, NAN};
    scalars_visit_calls(signals, 3 * markers->count, &path_class, note_capture, &sampler);
    if (markers->rate == 0) markers->rate = DEFAULT_RATE;
    bool is_open = isnan(duration) && isnan(sampler.duration);
    if (isnan(duration)) duration = is_open ? DEFAULT_SECONDS : sampler.duration;
    double steps = ceil(duration * markers->rate - 1e-6);
    if (!vm_check_limit(vm, LIMIT_MEMORY, (steps + 1) * (double)(markers->count * sizeof(Float3)))) return false;
    if (steps > 0) markers->rate = steps / duration;
    markers->frame_count = (size_t)(steps + 1);
    markers->points = mem_alloc(markers->frame_count * markers->count, sizeof(Float3));
    for (size_t frame = 0; frame < markers->frame_count; frame++) sample_frame(vm->graph, signals, frame, markers);
    for (; sampler.marker < markers->count; sampler.marker++)
        scalars_visit_calls(&signals[3 * sampler.marker], 3, &path_class, copy_gaps, &sampler);
    while (is_open && ends_still(markers)) markers->frame_count--;
    return true;
}

bool markers_of_value(Vm *vm, const Record *record, double duration, Span span, Markers *markers) {
    Scalar *signals = mem_alloc(3 * record_count(record), sizeof *signals);
    *markers = (Markers){0};
    bool ok = read_signals(vm, record, span, markers, signals) && sample_signals(vm, signals, duration, markers);
    free(signals);
    return ok;
}
