// Where a render's frames go. A frame is developed, encoded and written while the next one is drawn.
// A function that gives false or NULL has recorded an error.
#pragma once

#include "runtime/cli/frames.h"
#include "runtime/cli/pattern.h"
#include "runtime/cli/stamps.h"
#include "runtime/io/image.h"
#include "runtime/render/snapshot.h"

#include "lang/base/diag.h"

typedef struct Output Output;

// Makes sure that the frames can be written to the pattern, but writes nothing yet. Borrows the pattern, the film and
// the diagnostics. Without `overlap`, everything happens on the caller's thread.
Output *output_create(const Pattern *pattern, const Frames *frames, const Film *film, bool overlap, Diags *diags);
void output_destroy(Output *output);
// From now on, each frame that is a file is stamped as soon as it is written. Borrows the stamps.
void output_stamp_with(Output *output, const Stamps *stamps);

// Whether frames get exposure and tone mapping, or stay linear.
bool output_is_for_display(const Output *output);
// The image to draw the next frame in.
Image *output_image(Output *output);
// Takes what is in that image; `has_tones` is as for develop. A failure to write it may show only in the next call, or
// in output_finish.
bool output_submit(Output *output, int frame, bool has_tones);
// Returns once every frame that was submitted is written. Without this call, a video is thrown away.
bool output_finish(Output *output);
