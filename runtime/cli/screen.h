// The terminal on standard output, as a place for pictures.
#pragma once

#include <stdbool.h>
#include <termios.h>

// The first three send true pixels; the rest make them of characters, one wide and two to a row.
typedef enum { GRAPHICS_KITTY, GRAPHICS_ITERM, GRAPHICS_SIXEL, GRAPHICS_BLOCKS, GRAPHICS_256, GRAPHICS_TEXT } Graphics;

typedef struct {
    Graphics graphics;
    int columns, rows;           // of the window
    int cell_width, cell_height; // in pixels
    bool is_live;                // it has keys, and a cursor that can move
} Screen;

static inline bool graphics_is_coarse(Graphics graphics) { return graphics >= GRAPHICS_BLOCKS; }

// Goes by ANIM_GRAPHICS, then the rest of the environment, then asks the terminal. False if ANIM_GRAPHICS is not one of
// SCREEN_CHOICES.
bool screen_detect(Screen *screen);
#define SCREEN_CHOICES "kitty, iterm, sixel, blocks, 256 or text"

// Makes keys arrive at once and unechoed, until keys_release. False if standard input is no terminal.
bool keys_capture(struct termios *before);
void keys_release(const struct termios *before);
// True as soon as there is input, or the terminal has gone; false after `seconds`, or at a signal.
bool keys_wait(double seconds);
