// The work of `anim render`, for a session that is already there.
#pragma once

#include "runtime/cli/session.h"
#include "runtime/render/renderer.h"

// Renders the session's stage or, if it has none, the script that the first operand names. That operand also gives the
// output its default name. Prints where the result is.
bool render_session(Session *session, const Options *options);

// Two of its steps, for a session with a stage. The first applies the flags that override the Film. The second adds
// the frames that the flags ask for, or else all.
bool render_adjust_film(Session *session, const Options *options);
bool render_choose_frames(Session *session, const Options *options, Frames *frames);

// Warns of what went wrong in drawing a picture, if anything did.
void render_warn(Session *session, const RenderReport *report);
