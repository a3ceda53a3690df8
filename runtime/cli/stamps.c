#include "runtime/cli/stamps.h"

#include "lang/base/hash.h"
#include "runtime/cli/save.h"
#include "runtime/render/denoise.h"
#include "runtime/system/build_id.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// A stamp is a line with the seal, and then the list of the files that the run had read.
#define ATTRIBUTE "user.anim.stamp"
enum { SEAL_DIGITS = 16, LARGEST_ATTRIBUTE = 1 << 16, LARGEST_STAMP = 1 << 28 };

struct Stamps {
    uint64_t recipe; // all that is known before the first frame
    Ledger *ledger;
};

static uint64_t add_text(uint64_t digest, const char *text) { return hash_bytes(digest, text, strlen(text)); }

// An import's place counts, because the files that it names are found from there. What Lua requires is left to
// the ledger: a simulation that comes from the cache does not load it.
static uint64_t add_sources(uint64_t digest, const Session *session) {
    for (size_t i = 0; i < session->sources.files.count; i++) {
        const Source *source = session->sources.files.items[i];
        bool is_lua = strcasecmp(path_extension(source->path), ".lua") == 0;
        if (is_lua && !loader_has_read(&session->loader, source->path)) continue;
        if (i > 0) digest = add_text(digest, ledger_shorten(session->ledger, source->path));
        digest = hash_bytes(digest, source->text, source->length);
    }
    return digest;
}

// The order of the flags does not count. A path in one starts from the working folder, which then does.
static uint64_t add_overrides(uint64_t digest, const Options *options) {
    uint64_t sum = 0;
    bool may_name_a_file = false;
    for (size_t i = 0; i < options->overrides.count; i++) {
        const Override *override = &options->overrides.items[i];
        sum += add_text(add_text(0, override->name), override->value);
        may_name_a_file |= strpbrk(override->value, "\"/") || access(override->value, F_OK) == 0;
    }
    char *folder = may_name_a_file ? realpath(".", NULL) : NULL;
    digest = add_text(hash_mix(digest, sum), folder ? folder : "");
    free(folder);
    return digest;
}

Stamps *stamps_create(Session *session, const Options *options) {
    const Film *film = stage_film(session->stage);
    uint64_t recipe = add_overrides(add_sources(build_id(), session), options);
    bool denoises = options->denoise || film->denoise;
    const double settings[] = {options->trust,    options->draft,
                               options->has_time, options->time,
                               options->width,    options->height,
                               options->samples,  options->has_seed ? options->seed : film->seed,
                               denoises,          denoises && denoiser_has_library()};
    Stamps *stamps = mem_alloc(1, sizeof *stamps);
    *stamps = (Stamps){hash_bytes(recipe, settings, sizeof settings), session->ledger};
    return stamps;
}

void stamps_destroy(Stamps *stamps) { free(stamps); }

// Ties the file's bytes to the recipe, the frame, the format and the list, so that a change to any of them shows.
static uint64_t seal(const Stamps *stamps, const char *path, int frame, const char *list) {
    uint64_t digest = add_text(hash_mix(stamps->recipe, (uint64_t)frame), list);
    for (const char *letter = path_extension(path); *letter; letter++)
        digest = hash_mix(digest, (uint64_t)tolower((unsigned char)*letter));
    return hash_mix(digest, file_digest(path));
}

static Text path_of_stamp(const char *path) {
    Text beside = {0};
    text_format(&beside, "%.*s.%s.stamp", (int)(path_name(path) - path), path, path_name(path));
    return beside;
}

static bool is_ordinary(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && !save_is_standard_output(path);
}

// For free(); NULL if there is none.
static char *read_stamp(const char *path) {
    char *stamp = mem_zeroed(LARGEST_ATTRIBUTE + 1, 1);
    if (getxattr(path, ATTRIBUTE, stamp, LARGEST_ATTRIBUTE) > 0) return stamp;
    free(stamp);
    Text beside = path_of_stamp(path);
    size_t length;
    stamp = is_ordinary(beside.chars) ? file_read(beside.chars, LARGEST_STAMP, &length) : NULL;
    text_free(&beside);
    return stamp;
}

bool stamps_is_current(const Stamps *stamps, const char *path, int frame) {
    char *stamp = is_ordinary(path) ? read_stamp(path) : NULL, *end;
    if (!stamp) return false;
    uint64_t sealed = strtoull(stamp, &end, 16);
    bool is_current =
        *end == '\n' && sealed == seal(stamps, path, frame, end + 1) && ledger_holds(stamps->ledger, end + 1);
    free(stamp);
    return is_current;
}

static bool encode_text(const void *content, FILE *stream) { return fputs(content, stream) >= 0; }

void stamps_write(const Stamps *stamps, const char *path, int frame) {
    if (!is_ordinary(path)) return;
    Text list = {0}, stamp = {0}, beside = path_of_stamp(path);
    ledger_list(stamps->ledger, &list);
    text_format(&stamp, "%0*" PRIx64 "\n%s", SEAL_DIGITS, seal(stamps, path, frame, text_chars(&list)),
                text_chars(&list));
    if (setxattr(path, ATTRIBUTE, stamp.chars, stamp.length, 0) == 0)
        unlink(beside.chars);
    else
        save_file(beside.chars, encode_text, stamp.chars);
    text_free(&beside);
    text_free(&stamp);
    text_free(&list);
}
