#include "runtime/system/build_id.h"

#include "lang/base/hash.h"

#include <link.h>
#include <stdbool.h>

typedef ElfW(Phdr) Segment;
typedef ElfW(Nhdr) Note;

static const char *segment_bytes(const struct dl_phdr_info *object, const Segment *segment) {
    return (const char *)(object->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
}

static size_t padded(size_t length) { return (length + 3) / 4 * 4; }

static bool add_linker_id(const char *notes, size_t length, uint64_t *digest) {
    for (size_t at = 0; at + sizeof(Note) <= length;) {
        Note note;
        memcpy(&note, notes + at, sizeof note);
        size_t contents = at + sizeof note + padded(note.n_namesz);
        at = contents + padded(note.n_descsz);
        if (note.n_type != NT_GNU_BUILD_ID || at > length) continue;
        *digest = hash_bytes(*digest, notes + contents, note.n_descsz);
        return true;
    }
    return false;
}

// Where the linker left no id, the code and constants stand for it. They are copied a byte at a time and unchecked,
// because a sanitizer forbids the gaps between constants.
__attribute__((no_sanitize("address"))) static uint64_t add_contents(uint64_t digest, const volatile char *bytes,
                                                                     size_t length) {
    for (size_t i = 0; i < length; i++) digest = (digest ^ (unsigned char)bytes[i]) * 0x100000001b3u;
    return hash_mix(digest, length);
}

static int add_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    uint64_t *digest = context;
    if (*object->dlpi_name && !strchr(object->dlpi_name, '/')) return 0; // the kernel's own
    const Segment *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    for (const Segment *segment = first; segment < end; segment++)
        if (segment->p_type == PT_NOTE && add_linker_id(segment_bytes(object, segment), segment->p_memsz, digest))
            return 0;
    for (const Segment *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            *digest = add_contents(*digest, segment_bytes(object, segment), segment->p_filesz);
    return 0;
}

uint64_t build_id(void) {
    uint64_t digest = 0;
    dl_iterate_phdr(add_object, &digest);
    return digest;
}
