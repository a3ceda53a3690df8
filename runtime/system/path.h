// The parts of a path, taken from its text alone.
#pragma once

// What follows the last slash.
const char *path_name(const char *path);
// The name's last dot and what follows it, or the empty string at the end of the path.
const char *path_extension(const char *path);
// `relative` as seen from the folder that holds `file`, for free(). An absolute path stays as it is.
char *path_beside(const char *file, const char *relative);
