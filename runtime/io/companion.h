// The files that a model names: its textures, buffers and material libraries.
#pragma once

// Where `written` leads from the model's folder, for free(). Exporters write paths for the machine that they ran on, so
// a backslash counts as a slash, letter case need not match, and if that finds nothing, ever shorter tails of the path
// are tried, down to the bare name. If there is no such file, the path as it was written.
char *companion_path(const char *model_path, const char *written);
