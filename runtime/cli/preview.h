// `anim preview`: a server on 127.0.0.1 for the page in preview.html, preview.css and the preview*.js modules.
//
// GET /, and the page's files by name
//     The page. Its Content-Security-Policy allows no inline script or style attribute (element.style works), and
//     pictures only from the server and from blob: addresses.
// GET /state?after=VERSION
//     Answers once the version differs from VERSION, or after 20 seconds; at once without `after`.
//     {"version": 41,          rises whenever anything here changes
//      "run": 3,               rises when the script is run again: after a save, or a change of params
//      "scene": 5,             rises when all pictures become stale: with `run`, and when the camera changes
//      "file": "arm.anim",
//      "busy": true,           something is being run or drawn
//      "error": null,          or the text that a terminal would show. The rest is then from the last good run
//      "warnings": "",
//      "film": {"width": 960, "height": 540, "fps": 24, "duration": 4, "frames": 96, "samples": 64},    or null
//      "params": [{"name": "wind", "kind": "number", "value": 6, "default": 4, "code": "6", "set": true}],
//      "curves": ["swing"],    the names that /curves has
//      "frame": 0,             the one that is being sharpened
//      "camera": {"position": [0, 2, 7], "target": [0, 1, 0], "fov": 40, "ortho": 0},    or null
//      "orbit": false,         whether `camera` is the page's, or the script's at `frame`
//      "levels": 5,            the sharpest level
//      "pictures": [[0, 5, 17], [1, 2, 18]]}
//     A param's kind is "number", "bool", "string", "vec2", "vec3", "color" or "other". Vectors are arrays, a colour is
//     "#rrggbb", and an "other" has the value null and cannot be set. `default` is the value before the page set one.
//     `pictures` has [frame, level, stamp] for each frame that is cached for this scene, in order. Levels count from 1;
//     the lower ones are smaller than the film. No two pictures have the same stamp. `fov` is vertical, in degrees.
// GET /picture?frame=N
//     The frame as it is now, as a PNG or a JPEG, or 404. Other arguments are ignored. The headers X-Scene, X-Level and
//     X-Stamp describe it. Until a new scene has its first picture, the pictures of the one before are served.
// GET /curves
//     {"run": 3, "times": [0, ...], "curves": [{"name": "swing", "values": [[-40, ...]]}]}
//     The script's top-level signals of time, with an array for each component. What is not finite is null.
//
// A POST takes a JSON object, and gives the new state, or 400 and {"error": "why"}.
// POST /view    {"frame": 12, "playing": false, "ghosts": [8, 10, 14]}, each optional
//     What to draw next: the frame, the ghosts, and then the rest of the film at playback quality. While playing, the
//     frames from `frame` on come before any sharpening.
// POST /params  {"wind": 6, "tint": "#ff8800", "seed": null}
//     Values as in the state. null goes back to the default; params that are left out stay as they are.
// POST /camera  {"position": [0, 2, 7], "target": [0, 1, 0], "fov": 40}
//     Looks from there with +Y up; `fov` and `ortho` are optional. {} goes back to the script's camera.
#pragma once

#include "runtime/cli/preview_cache.h"
#include "runtime/cli/preview_worker.h"

typedef struct {
    char *path;
    uint64_t stamp; // preview_file_stamp, from just before it was read
} Watched;

// All that the server knows. It has one thread and runs no script, so it always answers.
typedef struct {
    const Options *options;
    int version, run, scene;
    json_t *script;   // "film" and "params" from the last good run
    json_t *settings; // for each param that the page has set, its "value", "code" and "default"
    json_t *curves, *warnings, *error;
    ARRAY(Watched) watched;
    double next_look; // at those files, by clock_seconds
    bool has_seen_save;

    int frame;
    bool is_playing, is_orbiting;
    ARRAY(int) ghosts;
    Viewpoint orbit;
    PictureCache cache;
    ARRAY(int) failed_frames; // of this run

    PreviewWorker worker;
    bool is_ready, awaits_curves; // the worker has run the script; it has yet to give the curves
    bool has_slow_curves;         // so they come after the pictures
    bool is_cancelled;
    double job_since; // when the job was sent or cancelled, by clock_seconds
    PreviewJob job;   // what it is doing
} Preview;

// preview_state.c

void preview_open(Preview *preview, const Options *options);
void preview_close(Preview *preview);
// Hears the worker, looks for saves and hands out work. Never waits. Gives the seconds until it is next needed.
double preview_advance(Preview *preview);
json_t *preview_state(const Preview *preview);
// Each takes a POST's object. It gives NULL, or else changes nothing and gives the reason.
const char *preview_set_view(Preview *preview, json_t *request);
const char *preview_set_params(Preview *preview, json_t *request);
const char *preview_set_camera(Preview *preview, json_t *request);

// preview_http.c

typedef struct PreviewServer PreviewServer;

// Listens on `port`, or on any free one if that is 0. NULL with an error if it cannot.
PreviewServer *preview_server_create(Preview *preview, int port, Diags *diags);
int preview_server_port(const PreviewServer *server);
// Answers what it can, after waiting up to `seconds` for a request, the worker or a signal.
void preview_server_serve(PreviewServer *server, double seconds);
void preview_server_destroy(PreviewServer *server);
