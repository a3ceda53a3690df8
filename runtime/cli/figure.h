// What the commands that make a figure share: a layout from stdlib/show.anim, and one PNG of the result.
// A function that gives false has recorded an error, or was interrupted.
#pragma once

#include "runtime/cli/session.h"
#include "runtime/render/renderer.h"

// Calls a function of show.anim, borrowing the arguments.
bool figure_call(Session *session, const char *name, const Value *arguments, size_t count, Value *result);
// Draws a frame for display, with its exposure and tone mapping, in a new image for image_free (even after a failure).
// It is number `done` in the session's progress.
bool figure_draw(Session *session, Renderer *renderer, const Snapshot *snapshot, size_t done, Image *image);
// The same for the flat scene that a function of show.anim gives. It releases the arguments.
bool figure_lay_out(Session *session, const char *name, Value *arguments, size_t count, int width, int height,
                    Image *image);

// The output's path, for free(): by default NAME_`suffix`.png for a script NAME.anim. NULL if it cannot be written.
// If it is standard output, the session prints to standard error from now on.
char *figure_path(Session *session, const Options *options, const char *suffix);
// Writes an opaque, tone mapped image, and prints where it is.
bool figure_save(Session *session, const Image *image, const char *path);
