#include "runtime/io/assimp.h"

#include "runtime/io/assimp_scene.h"
#include "runtime/io/model_support.h"
#include "runtime/io/model_wire.h"
#include "runtime/io/scanner.h"
#include "runtime/system/child.h"
#include "runtime/system/file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define CHILD_FLAG "--assimp-child"
#define FBX_OPENING "Kaydara FBX Binary"
#define FBX_CLOSING "\xf8\x5a\x8c\x6a\xde\xf5\xd9\x7e\xec\xe9\x0c\xe3\x75\x8f\x29\x0b"

enum { FBX_VERSION_OFFSET = 23, FBX_HEADER_BYTES = 27, FBX_FIRST_WIDE_VERSION = 7500 };
// The clock allows this many times the processor's time, for a machine that is busy.
enum { PATIENCE = 10 };

static double most_cpu_seconds(size_t file_bytes) { return 5 + 2e-6 * (double)file_bytes; }
static double most_memory(size_t file_bytes) { return 1e9 + 200 * (double)file_bytes; }

// Assimp reads some files that are cut short without a word, so these look for each format's end first.

// Each record at the top starts with the offset of the next, and an empty one ends them.
static bool check_binary_fbx(ModelReading *reading) {
    size_t offset = FBX_HEADER_BYTES, length = reading->length, width = 4;
    if (length > offset && little_endian(reading->bytes + FBX_VERSION_OFFSET, 4) >= FBX_FIRST_WIDE_VERSION) width = 8;
    for (uint64_t next; offset < length && length - offset > 3 * width; offset = next) {
        next = little_endian(reading->bytes + offset, width);
        if (next > offset) continue;
        if (next) return model_problem(reading, "byte %zu: a record ends before it starts", offset);
        if (!memmem(reading->bytes + offset, length - offset, FBX_CLOSING, strlen(FBX_CLOSING)))
            model_warning(reading, "its last bytes are missing, so it may be cut short");
        return true;
    }
    return model_problem(reading, "it is cut short at byte %zu", length);
}

// Its braces balance, and it reaches the section that ties the objects together.
static bool check_text_fbx(Scanner *scanner) {
    ptrdiff_t depth = 0;
    bool has_connections = false;
    for (const char *at = scanner->start; at < scanner->end; at++) {
        if (*at == '"' || *at == ';') at += 1 + strcspn(at + 1, *at == '"' ? "\"" : "\r\n");
        if (at >= scanner->end) break;
        depth += (*at == '{') - (*at == '}');
        has_connections |= !depth && !strncmp(at, "Connections:", strlen("Connections:")) && strchr(at, '{');
    }
    scanner->at = scanner->end;
    return (!depth && has_connections) || scanner_problem(scanner, "the file is cut short, or is not FBX");
}

static bool contains(const Scanner *scanner, const char *text) {
    return memmem(scanner->start, (size_t)(scanner->end - scanner->start), text, strlen(text));
}

static bool check_collada(Scanner *scanner) {
    scanner->at = scanner->end;
    if (!contains(scanner, "<COLLADA")) return scanner_problem(scanner, "the file is cut short, or is not Collada");
    return contains(scanner, "</COLLADA>") || scanner_problem(scanner, "the file is cut short, before `</COLLADA>`");
}

static bool take_answer(ModelReading *reading, const Text *answer) {
    ModelReading result = {0};
    bool ok = model_unpack(&result, text_chars(answer), answer->length);
    if (!ok) model_problem(reading, "it is damaged: Assimp's answer makes no sense");
    if (ok && result.problem.length) ok = model_problem(reading, "%s", result.problem.chars);
    if (ok) {
        text_add(&reading->warnings, text_chars(&result.warnings));
        reading->model = result.model;
        result.model = (Model){0};
    }
    model_reading_free(&result);
    return ok;
}

static bool read_in_child(ModelReading *reading, const char *format, const char *bytes, size_t length) {
    const char *arguments[] = {"anim", CHILD_FLAG, format, reading->path, NULL};
    ChildJob job = {arguments, bytes, length, (size_t)most_memory(length), PATIENCE * most_cpu_seconds(length)};
    Text answer = {0};
    ChildOutcome outcome = child_run_self(&job, &answer);
    if (outcome == CHILD_NOT_STARTED)
        model_problem(reading, "no process can be started to read it: %s", strerror(errno));
    if (outcome == CHILD_TOO_SLOW) model_problem(reading, "it seems damaged: Assimp did not finish reading it in time");
    bool ok = outcome == CHILD_DONE
                  ? take_answer(reading, &answer)
                  : model_problem(reading, "it seems damaged: Assimp crashed or ran out of memory on it");
    text_free(&answer);
    return ok;
}

bool read_with_assimp(ModelReading *reading) {
    if (!strncmp(reading->bytes, FBX_OPENING, strlen(FBX_OPENING)))
        return check_binary_fbx(reading) && read_in_child(reading, "fbx", reading->bytes, reading->length);
    Scanner scanner = scanner_open(reading->bytes, reading->length, &reading->problem);
    scan_to_word(&scanner);
    const char *text = scanner.at;
    bool is_collada = *text == '<';
    bool ok = (is_collada ? check_collada(&scanner) : check_text_fbx(&scanner)) &&
              read_in_child(reading, is_collada ? "dae" : "fbx", text, (size_t)(scanner.end - text));
    scanner_close(&scanner);
    return ok;
}

bool is_assimp_child(int argc, char **argv) { return argc == 4 && !strcmp(argv[1], CHILD_FLAG); }

int assimp_child_main(char **argv, FILE *output) {
    ModelReading reading = {.path = argv[3], .most_triangles = INFINITY};
    char *bytes = file_read_descriptor(STDIN_FILENO, UINT_MAX, &reading.length);
    if (!bytes) return EXIT_FAILURE;
    reading.bytes = bytes;
    child_limit_self(most_cpu_seconds(reading.length), most_memory(reading.length));
    if (!assimp_read_here(&reading, argv[2])) model_free(&reading.model);
    Text answer = {0};
    model_pack(&reading, &answer);
    bool ok = fwrite(answer.chars, 1, answer.length, output) == answer.length && !fflush(output);
    text_free(&answer);
    model_reading_free(&reading);
    free(bytes);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
