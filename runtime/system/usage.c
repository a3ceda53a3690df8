#include "runtime/system/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Linux's own count for this program, or 0. getrusage gives no less than the peak of the process that started it.
static uint64_t peak_since_exec(void) {
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return 0;
    uint64_t kilobytes = 0;
    for (char line[256]; !kilobytes && fgets(line, sizeof line, status);)
        if (strncmp(line, label, strlen(label)) == 0) kilobytes = strtoull(line + strlen(label), NULL, 10);
    fclose(status);
    return kilobytes * 1024;
}

uint64_t peak_memory_bytes(void) {
    uint64_t peak = peak_since_exec();
    if (peak) return peak;
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0) return 0;
#if defined(__APPLE__)
    return (uint64_t)usage.ru_maxrss;
#else
    return (uint64_t)usage.ru_maxrss * 1024;
#endif
}
