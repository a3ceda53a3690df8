// A movement that is stored as keys: what a file holds, and what baking gives. Keys replace the rest pose.
#pragma once

#include "runtime/rig/movement.h"

typedef enum { TRACK_TRANSLATE, TRACK_ROTATE, TRACK_SCALE } TrackPart;
// Rotations are interpolated by slerp, or as glTF's CUBICSPLINE has it.
typedef enum { TRACK_LINEAR, TRACK_STEP, TRACK_CUBIC } TrackCurve;

// Owns its arrays, whose numbers are finite.
typedef struct {
    TrackCurve curve;
    int width;     // floats in a value; a rotation is w, x, y, z
    size_t count;  // of keys, at least 1
    double *times; // not falling; or NULL, and then key i is at i / rate
    double rate;
    float *values; // by key: one value, or for a cubic the tangent in, the value and the tangent out
} Track;

// Writes `width` numbers. Outside its keys a track holds.
void track_sample(const Track *track, double time, bool is_rotation, double *value);
void track_free(Track *track);

// With no tracks. `skeleton` may be NULL.
Movement *clip_create(const Skeleton *skeleton);
// Takes the track's arrays, and brings the clip's names, duration, rate and digest up to date.
void clip_add(Movement *clip, const char *joint, TrackPart part, Track track);
// A clip through `count` poses of a skeleton, one after another in `poses`, at `rate` a second from time 0.
Movement *clip_from_poses(const Skeleton *skeleton, const Trs *poses, size_t count, double rate);
