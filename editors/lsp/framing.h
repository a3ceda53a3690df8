// Messages in a stream of bytes: each is a header that gives its length, an empty line, and JSON.
#pragma once

#include "lang/base/text.h"

#include <jansson.h>
#include <stdbool.h>

// Takes the first message from `input`; false if none is whole yet. `message` is then a new reference, or NULL with the
// reason added to `problem`. After a broken header, reading goes on at the next `Content-Length`.
bool framing_take(Text *input, json_t **message, Text *problem);
// Takes the reference.
void framing_add(Text *output, json_t *message);
