// Videos (.mp4, .webm and .gif), encoded by ffmpeg. The file appears under its name only when it is whole.
// A function with diagnostics that gives false or NULL has recorded an error, unless the program was interrupted.
#pragma once

#include "runtime/cli/frames.h"
#include "runtime/cli/pattern.h"
#include "runtime/io/image.h"
#include "runtime/render/snapshot.h"

#include "lang/base/diag.h"

typedef struct Video Video;

// Whether the path, which may be NULL, has a video's extension. The other functions need one that has.
bool video_is_named(const char *path);
// Finds out ahead of time whether the path can be written, and ffmpeg is there and can encode this film.
bool video_check(const char *path, const Film *film, Diags *diags);

// Starts a video of `total` frames with the film's size, rate and transparency. Borrows the path. Until it is
// finished, no other file may be in the hands of save_file.
Video *video_create(const char *path, const Film *film, size_t total, Diags *diags);
// Adds a picture of the film's size. On any thread. If it gives false, video_finish says why.
bool video_add(Video *video, const Bitmap *bitmap);
// Waits for the encoder, and gives the file its name. Call it at most once.
bool video_finish(Video *video, Diags *diags);
// Leaves nothing of a video that was not finished.
void video_destroy(Video *video);

// Where the frames of a video are kept when it is made in several runs: PATH.frames/####.png.
Pattern video_frames_pattern(const char *path);
// Makes a video of exactly these frames, from the film's PNG files at the pattern.
bool video_encode_files(const char *path, const Pattern *pattern, const Frames *frames, const Film *film, Diags *diags);
