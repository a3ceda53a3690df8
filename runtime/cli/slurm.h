// Hands job scripts to Slurm's sbatch, whose own messages go to standard error.
// A function that gives false has recorded an error, or was interrupted.
#pragma once

#include "lang/base/diag.h"

typedef struct {
    const char *script;
    const char *const *options; // the user's, for sbatch
    size_t option_count;
    unsigned long after; // if not 0, the job starts once that one has ended, whether well or not
    bool wait;           // return only when the job has ended
    // Called as soon as the job's number is known.
    void (*on_queued)(void *context, unsigned long id);
    void *context;
} SlurmJob;

// Refuses the options that would change what runs, or where.
bool slurm_check_options(const char *const *options, size_t count, Diags *diags);
// True if the job was queued. What then became of it is not told, as sbatch's status does not say so reliably.
bool slurm_submit(const SlurmJob *job, Diags *diags);
