// The shell scripts of a farm's jobs. Whatever came from the user is quoted, and none of it is in an #SBATCH line.
#pragma once

#include "lang/base/text.h"
#include "runtime/cli/options.h"

#define FARM_LOGS "farm-logs" // a folder in the current one

typedef enum { FARM_BAKE, FARM_RENDER, FARM_FINISH, FARM_STEPS } FarmStep;

typedef struct {
    const Options *options;
    const char *program, *folder; // absolute paths: this program, and where the jobs run
    const char *frames;           // the pattern of the frames' files
    int shards;
} FarmLayout;

const char *farm_step_name(FarmStep step);
void farm_script(Text *out, const FarmLayout *layout, FarmStep step);
// The `anim farm` command line that asks for the same work again. With `finish`, for only the last job's part of it.
void farm_command_line(Text *out, const FarmLayout *layout, bool finish);
