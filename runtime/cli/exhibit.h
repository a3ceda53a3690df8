// Any value as frames for a terminal. stdlib/show.anim chooses the scene.
// A function that gives false has recorded an error, or was stopped.
#pragma once

#include "runtime/cli/screen.h"
#include "runtime/cli/session.h"
#include "runtime/render/renderer.h"

typedef struct {
    Session *session;
    Screen screen;
    int rows;      // lines of the terminal that a frame covers
    unsigned id;   // shared by the frames of an animation, so that each replaces the last
    Value picture; // what show.anim gave
    Stage *stage;
    Renderer *renderer;
    Image image;
} Exhibit;

// Borrows the value. Unless it is `playing` the film is a still. Either way the exhibit is for exhibit_close.
bool exhibit_open(Exhibit *exhibit, Session *session, Value value, bool playing);
// Adds the bytes that draw a frame, from the start of a line, and leave the cursor on the line below it.
bool exhibit_draw(Exhibit *exhibit, int frame, RenderProgress *progress, void *context, Text *out);
void exhibit_close(Exhibit *exhibit);
