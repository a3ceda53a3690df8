// The folder, under XDG_CACHE_HOME, where results that can be computed again are kept between runs. Each is a file
// named by its key and the program's build, which appears only when it is whole and is checked when it is read, so
// processes may share the folder. Nothing here is an error: what cannot be kept is just not found. For one thread.
#pragma once

#include "lang/base/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef ARRAY(unsigned char) Bytes;
typedef struct Cache Cache;
struct Ledger;

// $XDG_CACHE_HOME/anim or else ~/.cache/anim, for free(). NULL if the environment names neither.
char *cache_default_folder(void);
// Past `most_bytes`, the files that were used longest ago are removed. The folder is made when it is first written
// to; with NULL, nothing is kept. A NULL cache keeps nothing either.
Cache *cache_create(const char *folder, double most_bytes);
void cache_destroy(Cache *cache);
// NULL if there is none.
const char *cache_folder(const Cache *cache);

// Borrows the record of the files that this run reads.
void cache_use_ledger(Cache *cache, struct Ledger *ledger);
// Says that results may come from code, which can read files that no key tells of. From now on an entry lists the
// files that have been read, and is found only while they are as they were; finding it counts as reading them.
void cache_expect_code(Cache *cache);

// Replaces the contents of `out`. False if the entry is missing, damaged or stale.
bool cache_get(Cache *cache, uint64_t key, Bytes *out);
// False if it was not kept.
bool cache_put(Cache *cache, uint64_t key, const void *data, size_t length);
// Why something that this process put is not there, as an errno: EFBIG if it was for the cap on size. 0 if all is.
int cache_trouble(const Cache *cache);
