// The folder, under XDG_CACHE_HOME, where results that can be computed again are kept between runs.
#pragma once

typedef struct Cache Cache;
