// One run of the previewed script, in a process of its own that can be ended at any moment. The caller must have only
// one thread.
//
// Each message is a JSON object. These come unasked:
//   {"watch": stamp} and a path     a file is about to be read, or has been looked for
//   {"film": ..., "params": ...}    the script has run, and jobs may be sent
//   {"error": text, "names": ...}   it failed, and the worker ends. `names` has its params as keys, if it compiled
// Each job gets one answer, and the next job must wait for it:
//   {"camera": ...} and a picture, {"curves": ..., "times": ...}, {"error": text}, or {} if it was cancelled
// Any but the first may have "warnings".
#pragma once

#include "runtime/cli/options.h"
#include "runtime/math/vec.h"

#include <jansson.h>
#include <sys/types.h>

// Levels of sharpness. The last is the picture that `anim render` gives.
enum { LEVEL_GLIMPSE = 1, LEVEL_PLAYBACK, LEVEL_FULL_SIZE, LEVEL_CLEANER, LEVEL_FINAL };
enum { FULL_SIZE_SAMPLES = 4, CLEANER_SHARE = 4 };

typedef struct {
    Vec3 position, target;
    double fov, ortho; // degrees and metres; negative for the script's
} Viewpoint;

typedef struct {
    enum { JOB_NONE, JOB_DRAW, JOB_CURVES } kind; // sending JOB_NONE cancels the job in hand
    int scene, frame, level;
    bool is_orbiting;
    Viewpoint orbit;
} PreviewJob;

// A zeroed one is not running.
typedef struct {
    pid_t process;
    int socket; // to wait on
    bool has_ended;
    Text received;
} PreviewWorker;

typedef struct {
    json_t *json;
    char *bytes; // for free()
    size_t length;
} WorkerMessage;

// `settings` are as in Preview. False with errno set on failure.
bool preview_worker_start(PreviewWorker *worker, const Options *options, json_t *settings);
void preview_worker_send(const PreviewWorker *worker, const PreviewJob *job);
// Never waits. False if there is no whole message; if `has_ended` is set too, there will be no more.
bool preview_worker_receive(PreviewWorker *worker, WorkerMessage *message);
void preview_worker_stop(PreviewWorker *worker);

// Changes when the file is written, replaced, made or removed.
uint64_t preview_file_stamp(const char *path);
