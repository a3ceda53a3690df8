// Tunes the C library's allocator for scenes of many small objects.
#pragma once

// Asks for huge pages under the heap, past its first few megabytes: a large scene otherwise spends a quarter of its
// start on page faults. Call it once, before any thread starts. Does nothing where the system has no such thing.
void heap_prefer_huge_pages(void);
