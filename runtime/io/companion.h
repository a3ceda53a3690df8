// The files that a model names: its textures, buffers and material libraries.
#pragma once

// Where `written` leads from the model's folder, for free(). Exporters write paths for the machine that they ran on, so
// quotes are dropped, a backslash counts as a slash, letter case need not match, and if that finds nothing, ever
// shorter tails of the path are tried, and then the bare name in textures/. If there is no such file, the path as it
// was written.
char *companion_path(const char *model_path, const char *written);
// The same search, for a path written in `naming_file` (a path from the model's folder, or ""). Gives the path of an
// ordinary file from the model's folder, for free(), or NULL.
char *companion_find(const char *model_path, const char *naming_file, const char *written);
