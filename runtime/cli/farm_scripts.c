#include "runtime/cli/farm_scripts.h"

#include "runtime/cli/shell.h"

#include <string.h>

// These decide the pictures and where the bake is, so they must survive sbatch's --export=NONE.
static const char *const variables[] = {"ANIM_PATH", "ANIM_DENOISER", "XDG_CACHE_HOME"};

const char *farm_step_name(FarmStep step) { return (const char *[]){"bake", "render", "finish"}[step]; }

// The flags that were given, of those in `groups`, but for the one named `except`.
static void add_flags(Text *out, const Options *options, unsigned groups, const char *except) {
    for (size_t i = 0; i < options->given.count; i++) {
        GivenFlag flag = options->given.items[i];
        if (!(flag.group & groups) || strcmp(flag.name, except) == 0 || strcmp(flag.name, "--resume") == 0) continue;
        shell_add_word(out, flag.name);
        if (!flag.value) continue;
        text_add(out, "=");
        shell_quote(out, flag.value);
    }
}

static void add_command(Text *out, const FarmLayout *layout, const char *command) {
    shell_quote(out, layout->program);
    shell_add_word(out, command);
    shell_add_word(out, layout->options->operands.items[0]);
}

static void add_farm_command(Text *out, const FarmLayout *layout, bool finish) {
    const Options *options = layout->options;
    add_command(out, layout, "farm");
    add_flags(out, options, ~(unsigned)FLAGS_FARM, "");
    if (options->shards) text_format(out, " --shards=%d", options->shards);
    if (finish) text_add(out, " --finish");
}

static void add_sbatch_options(Text *out, const Options *options) {
    if (options->passed.count) text_add(out, " --");
    for (size_t i = 0; i < options->passed.count; i++) shell_add_word(out, options->passed.items[i]);
}

void farm_command_line(Text *out, const FarmLayout *layout, bool finish) {
    add_farm_command(out, layout, finish);
    if (!finish && layout->options->wait) text_add(out, " --wait");
    add_sbatch_options(out, layout->options);
}

static void add_preamble(Text *out, const FarmLayout *layout, FarmStep step) {
    const char *name = farm_step_name(step);
    text_format(out, "#!/bin/sh\n#SBATCH --job-name=anim-%s\n", name);
    // Slurm takes a % or a backslash anywhere in a log's absolute path for a pattern. Such a job opens its own log.
    bool opens_log = strpbrk(layout->folder, "%\\");
    if (opens_log)
        text_add(out, "#SBATCH --output=/dev/null\n");
    else
        text_format(out, "#SBATCH --output=" FARM_LOGS "/%s-%s.log\n", name, step == FARM_RENDER ? "%A_%a" : "%j");
    if (step == FARM_RENDER) text_format(out, "#SBATCH --array=0-%d\n", layout->shards - 1);
    if (layout->options->threads) text_format(out, "#SBATCH --cpus-per-task=%d\n", layout->options->threads);
    text_add(out, "set -e\ncd");
    shell_add_word(out, layout->folder);
    text_add(out, "\n");
    if (opens_log)
        text_format(out, "exec >\"" FARM_LOGS "/%s-%s.log\" 2>&1\n", name,
                    step == FARM_RENDER ? "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" : "$SLURM_JOB_ID");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (!value) continue;
        text_format(out, "export %s=", variables[i]);
        shell_quote(out, value);
        text_add(out, "\n");
    }
}

void farm_script(Text *out, const FarmLayout *layout, FarmStep step) {
    const Options *options = layout->options;
    add_preamble(out, layout, step);
    text_add(out, "exec ");
    if (step == FARM_FINISH) { // it gets sbatch's options only so that it can quote them in its report
        farm_command_line(out, layout, true);
        text_add(out, "\n");
        return;
    }
    add_command(out, layout, farm_step_name(step));
    add_flags(out, options, step == FARM_BAKE ? FLAGS_SOURCE | FLAGS_SCRIPT : ~(unsigned)FLAGS_FARM, "--output");
    // Not every cluster hides the processors that belong to other jobs.
    if (!options->threads) text_add(out, " --threads=\"${SLURM_CPUS_ON_NODE:-0}\"");
    if (step == FARM_RENDER) {
        text_add(out, " --output=");
        shell_quote(out, layout->frames);
        text_format(out, " --resume --shard=\"$SLURM_ARRAY_TASK_ID/%d\"", layout->shards);
    }
    text_add(out, "\n");
}
