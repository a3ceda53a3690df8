// Entries and diagnostics as JSON, for programs. docs/commands.md gives the fields. The caller owns each result.
#pragma once

#include "editors/catalogue.h"
#include "lang/base/diag.h"

#include <jansson.h>

// With its members.
json_t *entry_json(const Entry *entry);
// Placed as diags_format places it, and with only the calls that the user's scripts made.
json_t *diag_json(const Diag *diag, const Sources *sources);
