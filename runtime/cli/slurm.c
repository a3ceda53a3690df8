#include "runtime/cli/slurm.h"

#include "runtime/cli/interrupt.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
extern char **environ;
#endif

enum { POLL_MILLISECONDS = 100 };

static const struct {
    const char *name, *letter, *hint;
} reserved[] = {
    {"--array", "-a", "`--shards N` sets the size of the array"},
    {"--chdir", "-D", "the jobs run in the current folder; a `-D` for the script goes before `--`"},
    {"--wrap", NULL, "`--dry-run` prints the job scripts, which you can change and submit yourself"},
};

bool slurm_check_options(const char *const *options, size_t count, Diags *diags) {
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < COUNT_OF(reserved); k++) {
            size_t length = strlen(reserved[k].name);
            bool is_long = strcspn(options[i], "=") == length && strncmp(options[i], reserved[k].name, length) == 0;
            if (!is_long && !(reserved[k].letter && strncmp(options[i], reserved[k].letter, 2) == 0)) continue;
            diag_error(diags, (Span){0}, "`%s` cannot be passed to sbatch", options[i]);
            return diag_hint(diags, "%s", reserved[k].hint);
        }
    }
    if (count && options[0][0] != '-')
        return diag_error(diags, (Span){0}, "options for sbatch follow `--`, and `%s` is not one", options[0]);
    return true;
}

// Gives 0 or an errno. Of two dependencies sbatch keeps the last, so a user's own holds back only the first job.
static int spawn_sbatch(pid_t *child, const SlurmJob *job, int input, int output) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    char dependency[64];
    snprintf(dependency, sizeof dependency, "--dependency=afterany:%lu", job->after);
    ARRAY(const char *) words = {0};
    array_push(&words, "sbatch");
    array_push(&words, "--parsable");
    for (size_t i = 0; i < job->option_count; i++) array_push(&words, job->options[i]);
    if (job->after) array_push(&words, dependency);
    if (job->wait) array_push(&words, "--wait");
    array_push(&words, NULL);

    error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error) error = posix_spawnp(child, "sbatch", &actions, NULL, (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    array_free(&words);
    return error;
}

// The number in a line of "ID" or "ID;CLUSTER", or 0. A site's wrapper may print other lines around it.
static unsigned long scan_id(const char *line) {
    char *end;
    unsigned long id = strtoul(line, &end, 10);
    return isdigit((unsigned char)*line) && (*end == '\n' || *end == ';') ? id : 0;
}

// Reads until sbatch ends, and tells whether it gave a job's number.
static bool listen_for_id(int output, const SlurmJob *job) {
    Text line = {0};
    unsigned long id = 0;
    while (!interrupt_signal) {
        char next;
        if (poll(&(struct pollfd){output, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0) continue;
        if (read(output, &next, 1) != 1) break;
        text_add_bytes(&line, &next, 1);
        if (next != '\n' || id) continue;
        id = scan_id(line.chars);
        if (id) job->on_queued(job->context, id);
        text_free(&line);
    }
    text_free(&line);
    return id;
}

static bool cannot_start(int error, Diags *diags) {
    if (error != ENOENT) return diag_error(diags, (Span){0}, "cannot start `sbatch`: %s", strerror(error));
    diag_error(diags, (Span){0}, "`sbatch` is not on the PATH, and `anim farm` needs it to reach Slurm");
    return diag_hint(diags, "run this on a cluster's login node; `--dry-run` prints the job scripts without Slurm");
}

static bool run_sbatch(const SlurmJob *job, int input, Diags *diags) {
    int ends[2];
    if (pipe(ends)) return cannot_start(errno, diags);
    for (int i = 0; i < 2; i++) fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    pid_t child = 0;
    int error = spawn_sbatch(&child, job, input, ends[1]);
    close(ends[1]);
    bool queued = !error && listen_for_id(ends[0], job);
    close(ends[0]);
    if (error) return cannot_start(error, diags);
    if (interrupt_signal) kill(child, SIGTERM);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    return !interrupt_signal && (queued || diag_error(diags, (Span){0}, "sbatch did not accept the job"));
}

bool slurm_submit(const SlurmJob *job, Diags *diags) {
    FILE *script = tmpfile();
    bool written = script && fputs(job->script, script) >= 0 && fflush(script) == 0;
    if (!written) diag_error(diags, (Span){0}, "cannot write a job script: %s", strerror(errno));
    bool queued = written && lseek(fileno(script), 0, SEEK_SET) == 0 && run_sbatch(job, fileno(script), diags);
    if (script) fclose(script);
    return queued;
}
