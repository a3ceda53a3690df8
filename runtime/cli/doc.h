// What `anim doc` and the REPL's `:doc` share.
#pragma once

#include "editors/catalogue.h"

// Adds the language's own names and those of the public libraries.
void doc_add_standard_names(Catalogue *catalogue);
