#include "runtime/physics/cloth_contacts.h"

#define ESCAPE_SPEED 1.0 // m/s, of a point that finds itself inside an obstacle
#define SURPRISE 2.0     // m/s: the change of speed within a step that the search allows for
#define CORE 0.25        // the share of the thickness that nothing may enter

enum { RUN = 64, MOST_TOUCHES = 3 };

// A point stays above a moving plane.
typedef struct {
    uint32_t point;
    Vec3 normal, velocity;
    double level; // of the plane along its normal, at the step's end
    double rise;  // of the level, in m/s
    double friction;
} Wall;

typedef ARRAY(Wall) Walls;

struct ObstacleContacts {
    const Sheet *sheet;
    const ClothSettings *settings; // these two are borrowed through a step
    const Surroundings *around;
    Walls *runs; // one for each RUN points
    size_t run_count;
};

ObstacleContacts *obstacle_contacts_create(const Sheet *sheet) {
    size_t count = (sheet->fabric.point_count + RUN - 1) / RUN;
    return mem_copy(&(ObstacleContacts){sheet, .runs = mem_zeroed(count, sizeof(Walls)), .run_count = count}, 1,
                    sizeof(ObstacleContacts));
}

void obstacle_contacts_destroy(ObstacleContacts *contacts) {
    if (!contacts) return;
    for (size_t i = 0; i < contacts->run_count; i++) array_free(&contacts->runs[i]);
    free(contacts->runs);
    free(contacts);
}

static size_t run_end(const Sheet *sheet, size_t run) {
    return (run + 1) * RUN < sheet->fabric.point_count ? (run + 1) * RUN : sheet->fabric.point_count;
}

static bool is_near(const Obstacles *obstacles, Bounds box, double reach) {
    Vec3 margin = {reach, reach, reach};
    return obstacles_near(obstacles, &(Bounds){vec3_sub(box.min, margin), vec3_add(box.max, margin)});
}

static double height_at_start(const Touch *touch, Vec3 start, double seconds) {
    return vec3_dot(vec3_sub(start, vec3_step(touch->point, touch->velocity, -seconds)), touch->normal);
}

static void add_walls(const ObstacleContacts *contacts, uint32_t point, double reach, Walls *walls) {
    const Obstacles *obstacles = contacts->around->obstacles;
    double seconds = contacts->around->seconds, thickness = contacts->settings->thickness;
    Vec3 start = contacts->sheet->starts[point], goal = vec3_step(start, contacts->sheet->velocities[point], seconds);
    Touch touches[MOST_TOUCHES];
    size_t count = obstacles_nearest(obstacles, goal, reach, touches, MOST_TOUCHES);
    for (size_t i = 0; i < count; i++) {
        Touch touch = touches[i], met;
        if (height_at_start(&touch, start, seconds) < 0) { // the goal may be on the far side
            if (obstacles_sweep(obstacles, start, goal, CORE * thickness, &met) && met.obstacle == touch.obstacle)
                touch = met;
            else if (touch.distance >= 0)
                continue;
        }
        double depth = fmax(thickness - height_at_start(&touch, start, seconds), 0);
        double escape = fmin(depth, ESCAPE_SPEED * seconds);
        array_push(walls, (Wall){point, touch.normal, touch.velocity,
                                 .level = vec3_dot(touch.point, touch.normal) + thickness - depth + escape,
                                 .rise = vec3_dot(touch.velocity, touch.normal) + escape / seconds,
                                 .friction = sqrt(contacts->settings->friction * touch.obstacle->friction)});
    }
}

static void find_run(void *context, size_t run, int thread) {
    (void)thread;
    ObstacleContacts *contacts = context;
    const Sheet *sheet = contacts->sheet;
    double seconds = contacts->around->seconds, reach = contacts->settings->thickness + SURPRISE * seconds;
    contacts->runs[run].count = 0;
    if (!contacts->around->obstacles) return;
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = run * RUN; i < run_end(sheet, run); i++)
        bounds_include(&box, vec3_step(sheet->starts[i], sheet->velocities[i], seconds));
    if (!is_near(contacts->around->obstacles, box, reach)) return;
    for (size_t i = run * RUN; i < run_end(sheet, run); i++)
        if (sheet->mobility[i] > 0) add_walls(contacts, (uint32_t)i, reach, &contacts->runs[run]);
}

void obstacle_contacts_find(ObstacleContacts *contacts, const ClothSettings *settings, const Surroundings *around) {
    contacts->settings = settings;
    contacts->around = around;
    pool_run(around->pool, contacts->run_count, find_run, contacts);
}

void obstacle_contacts_resolve(const ObstacleContacts *contacts, double seconds, double remaining) {
    const Sheet *sheet = contacts->sheet;
    for (size_t run = 0; run < contacts->run_count; run++) {
        for (size_t i = 0; i < contacts->runs[run].count; i++) {
            const Wall *wall = &contacts->runs[run].items[i];
            Vec3 at = sheet->points[wall->point];
            double depth = wall->level - wall->rise * remaining - vec3_dot(at, wall->normal);
            if (depth <= 0) continue;
            Vec3 slip = vec3_step(vec3_sub(at, sheet->previous[wall->point]), wall->velocity, -seconds);
            sheet->points[wall->point] =
                vec3_sub(vec3_step(at, wall->normal, depth), slip_held(slip, wall->normal, wall->friction * depth));
        }
    }
}

static void finish_run(void *context, size_t run, int thread) {
    (void)thread;
    const ObstacleContacts *contacts = context;
    const Sheet *sheet = contacts->sheet;
    const Obstacles *obstacles = contacts->around->obstacles;
    double core = CORE * contacts->settings->thickness;
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = run * RUN; i < run_end(sheet, run); i++) {
        bounds_include(&box, sheet->starts[i]);
        bounds_include(&box, sheet->points[i]);
    }
    if (!is_near(obstacles, box, core)) return;
    for (size_t i = run * RUN; i < run_end(sheet, run); i++) {
        Touch touch;
        if (sheet->mobility[i] == 0 || !obstacles_sweep(obstacles, sheet->starts[i], sheet->points[i], core, &touch))
            continue;
        double depth = 2 * core - vec3_dot(vec3_sub(sheet->points[i], touch.point), touch.normal);
        double closing = vec3_dot(vec3_sub(touch.velocity, sheet->velocities[i]), touch.normal);
        sheet->points[i] = vec3_step(sheet->points[i], touch.normal, fmax(depth, 0));
        sheet->velocities[i] = vec3_step(sheet->velocities[i], touch.normal, fmax(closing, 0));
    }
}

void obstacle_contacts_finish(ObstacleContacts *contacts) {
    if (contacts->around->obstacles) pool_run(contacts->around->pool, contacts->run_count, finish_run, contacts);
}
