#include "runtime/cli/ffmpeg.h"

#include "runtime/cli/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
extern char **environ;
#define SOCK_CLOEXEC 0
#endif

enum { CHUNK_BYTES = 4096, MOST_SAID = 1 << 18, POLL_MILLISECONDS = 50 };

// In a process group of its own, so that Ctrl-C reaches only anim, and cannot pass for a failure of ffmpeg's.
static int spawn(pid_t *process, const char *const *arguments, const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error) return error;
    error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    if (!error) error = posix_spawnp(process, arguments[0], actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int spawn_on_channel(pid_t *process, const char *const *arguments, int channel, int output) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_adddup2(&actions, output < 0 ? channel : output, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, channel, STDERR_FILENO);
    if (!error) error = spawn(process, arguments, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

// A socket, unlike a pipe, can be written without the risk of SIGPIPE.
int ffmpeg_start(Ffmpeg *ffmpeg, const char *const *arguments, int output) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return errno;
    pid_t process = 0;
    int error = spawn_on_channel(&process, arguments, ends[1], output);
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *ffmpeg = (Ffmpeg){.process = process, .channel = ends[0]};
    return error;
}

static bool is_passing(int error) { return error == EAGAIN || error == EINTR; }

// Waits a moment for the events, and takes what it has printed. False once it has closed its end.
static bool attend(Ffmpeg *ffmpeg, short events) {
    poll(&(struct pollfd){.fd = ffmpeg->channel, .events = events}, 1, POLL_MILLISECONDS);
    char chunk[CHUNK_BYTES];
    ssize_t count = recv(ffmpeg->channel, chunk, sizeof chunk, MSG_DONTWAIT);
    if (count > 0 && ffmpeg->said.length < MOST_SAID) text_add_bytes(&ffmpeg->said, chunk, (size_t)count);
    // A reset only says that it left input unread: its last words may still follow.
    return count > 0 || (count < 0 && (is_passing(errno) || errno == ECONNRESET));
}

bool ffmpeg_send(Ffmpeg *ffmpeg, const void *bytes, size_t length) {
    for (size_t sent = 0; sent < length;) {
        if (interrupt_signal || !attend(ffmpeg, POLLIN | POLLOUT)) return false;
        ssize_t count = send(ffmpeg->channel, (const char *)bytes + sent, length - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && !is_passing(errno)) return false;
        if (count > 0) sent += (size_t)count;
    }
    return true;
}

static void reap(Ffmpeg *ffmpeg) {
    close(ffmpeg->channel);
    while (waitpid(ffmpeg->process, &ffmpeg->status, 0) < 0 && errno == EINTR) continue;
    ffmpeg->process = 0;
}

bool ffmpeg_wait(Ffmpeg *ffmpeg) {
    shutdown(ffmpeg->channel, SHUT_WR);
    while (!interrupt_signal && attend(ffmpeg, POLLIN)) continue;
    if (interrupt_signal) kill(ffmpeg->process, SIGKILL);
    reap(ffmpeg);
    return !interrupt_signal && ffmpeg->status == 0;
}

void ffmpeg_free(Ffmpeg *ffmpeg) {
    if (ffmpeg->process) {
        kill(ffmpeg->process, SIGKILL);
        reap(ffmpeg);
    }
    text_free(&ffmpeg->said);
}
