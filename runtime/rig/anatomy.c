#include "runtime/rig/anatomy.h"

#include <ctype.h>
#include <string.h>

#define NO_SIDE (-1)

// What is known of one joint.
typedef struct {
    char stem[64]; // its name in lower case, without side, digits or filler
    int side;
    bool is_helper, deforms; // a control or an end marker; marked as carrying the skin
    Vec3 point;
    double bone;  // the distance from its parent
    double reach; // the length of the longest path from its parent through it
    int next;     // the child on that path
    int depth;    // the most joints on a path down from it
} Clue;

typedef struct {
    const Skeleton *skeleton;
    int count;
    Clue *clues;
} Search;

// Lists of words, each followed by a space. A stem has to end with one.
typedef struct {
    const char *upper, *lower, *end;
} LimbWords;

static const LimbWords ARM_WORDS = {"arm humerus shldr ", "forearm lowerarm lowarm loarm armlower elbow radius ",
                                    "hand wrist "};
static const LimbWords LEG_WORDS = {"upleg upperleg legupper thigh femur ",
                                    "lowerleg lowleg loleg leglower calf shin knee tibia ", "foot ankle "};

bool joint_is_within(const Skeleton *skeleton, int joint, int top) {
    while (joint > top) joint = skeleton->joints.items[joint].parent;
    return joint == top && top != NO_JOINT;
}

int joint_first_child(const Skeleton *skeleton, int joint) {
    for (int i = joint + 1; i < (int)skeleton->joints.count; i++)
        if (skeleton->joints.items[i].parent == joint) return i;
    return NO_JOINT;
}

const char *joint_bare_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (*c == ':' || *c == '|') name = c + 1;
    return name;
}

static bool has_word(const char *words, const char *text, bool as_ending) {
    size_t length = strlen(text);
    for (size_t size; *words; words += size + 1) {
        size = strcspn(words, " ");
        if ((as_ending ? size <= length : size == length) && !memcmp(text + length - size, words, size)) return true;
    }
    return false;
}

static void read_word(Clue *clue, const char *word) {
    size_t used = strlen(clue->stem), length = strlen(word);
    if (has_word("l left lf lt ", word, false))
        clue->side = SIDE_LEFT;
    else if (has_word("r right rt ", word, false))
        clue->side = SIDE_RIGHT;
    else if (has_word("ik mch pole target ctrl end top nub site heel metacarpal palm ", word, false))
        clue->is_helper = true;
    else if (!strcmp(word, "def"))
        clue->deforms = true;
    else if (!has_word("joint jnt bone bind bend base jx ", word, false) && used + length < sizeof clue->stem)
        memcpy(clue->stem + used, word, length + 1);
}

static void read_name(Clue *clue, const char *name) {
    for (const unsigned char *c = (const unsigned char *)joint_bare_name(name); *c;) {
        if (!isalpha(*c)) {
            c++;
            continue;
        }
        char word[32] = {0};
        size_t length = 0;
        do word[length++] = (char)tolower(*c++);
        while (length + 1 < sizeof word && (islower(*c) || (isupper(*c) && isupper(c[-1]) && !islower(c[1]))));
        read_word(clue, word);
    }
    if (clue->side != NO_SIDE) return;
    if (!strncmp(clue->stem, "left", 4) || has_word("lhand lwrist lfoot lankle ", clue->stem, false))
        clue->side = SIDE_LEFT;
    if (!strncmp(clue->stem, "right", 5) || has_word("rhand rwrist rfoot rankle ", clue->stem, false))
        clue->side = SIDE_RIGHT;
}

static int parent_of(const Search *s, int joint) {
    return joint == NO_JOINT ? NO_JOINT : s->skeleton->joints.items[joint].parent;
}

static int common_ancestor(const Search *s, int a, int b) {
    while (a != b) {
        if (a > b)
            a = parent_of(s, a);
        else
            b = parent_of(s, b);
    }
    return a;
}

static void gather_clues(Search *s) {
    Trs *rest = skeleton_rest_pose(s->skeleton);
    Affine *places = mem_alloc((size_t)s->count, sizeof *places);
    skeleton_place(s->skeleton, rest, places);
    for (int i = 0; i < s->count; i++) {
        s->clues[i] = (Clue){.side = NO_SIDE, .point = places[i].origin, .next = NO_JOINT, .depth = 1};
        read_name(&s->clues[i], s->skeleton->joints.items[i].name);
    }
    for (int i = s->count - 1; i >= 0; i--) {
        if (parent_of(s, i) == NO_JOINT) continue;
        Clue *clue = &s->clues[i], *above = &s->clues[parent_of(s, i)];
        clue->bone = vec3_length(vec3_sub(clue->point, above->point));
        clue->reach = clue->bone + (clue->next == NO_JOINT ? 0 : s->clues[clue->next].reach);
        if (above->next == NO_JOINT || clue->reach >= s->clues[above->next].reach) above->next = i;
        if (clue->depth >= above->depth) above->depth = clue->depth + 1;
    }
    free(places);
    free(rest);
}

static bool is_called(const Search *s, int joint, const char *words) {
    return !s->clues[joint].is_helper && has_word(words, s->clues[joint].stem, true);
}

// The highest such ancestor below `fork`, or else the start of the bone that ends at `joint`.
static int joint_above(const Search *s, int joint, int fork, const char *words) {
    if (joint == NO_JOINT) return NO_JOINT;
    int found = NO_JOINT;
    for (int i = parent_of(s, joint); i > fork; i = parent_of(s, i))
        if (is_called(s, i, words)) found = i;
    if (found != NO_JOINT) return found;
    while (joint > fork && s->clues[joint].bone == 0) joint = parent_of(s, joint);
    return parent_of(s, joint) > fork ? parent_of(s, joint) : NO_JOINT;
}

static bool limbs_by_name(const Search *s, const LimbWords *words, Limb *limbs) {
    int ends[SIDE_COUNT] = {NO_JOINT, NO_JOINT};
    for (int i = 0; i < s->count; i++) {
        int side = s->clues[i].side;
        if (side == NO_SIDE || !is_called(s, i, words->end) || parent_of(s, parent_of(s, i)) == NO_JOINT) continue;
        if (ends[side] == NO_JOINT || (s->clues[i].deforms && !s->clues[ends[side]].deforms)) ends[side] = i;
    }
    int fork = common_ancestor(s, ends[SIDE_LEFT], ends[SIDE_RIGHT]);
    for (int side = 0; side < SIDE_COUNT; side++) {
        int lower = joint_above(s, ends[side], fork, words->lower);
        limbs[side] = (Limb){joint_above(s, lower, fork, words->upper), lower, ends[side]};
    }
    return fork != NO_JOINT && limbs[SIDE_LEFT].upper != NO_JOINT && limbs[SIDE_RIGHT].upper != NO_JOINT;
}

// The two long bones in a row on a branch.
static bool limb_on_branch(const Search *s, int top, Limb *limb) {
    double best = 0;
    for (int upper = top, lower; (lower = s->clues[upper].next) != NO_JOINT; upper = lower) {
        int end = s->clues[lower].next;
        double size = end == NO_JOINT ? 0 : s->clues[lower].bone * s->clues[end].bone;
        if (size <= best) continue;
        best = size;
        *limb = (Limb){upper, lower, end};
    }
    return best > 0;
}

// The first two sibling branches that are alike, apart from the `taken` limbs.
static bool limbs_by_shape(const Search *s, const Limb *taken, Limb *limbs) {
    enum { MOST_JOINTS = 2000 };
    for (int fork = 0; fork < s->count && s->count <= MOST_JOINTS; fork++) {
        double best = 0.1;
        bool found = false;
        for (int a = fork + 1; a < s->count; a++) {
            if (parent_of(s, a) != fork || s->clues[a].depth < 3) continue;
            for (int b = a + 1; b < s->count; b++) {
                if (parent_of(s, b) != fork || s->clues[b].depth != s->clues[a].depth) continue;
                double difference = fabs(s->clues[a].reach / s->clues[b].reach - 1);
                Limb pair[SIDE_COUNT];
                if (!(difference < best) || !limb_on_branch(s, a, &pair[0]) || !limb_on_branch(s, b, &pair[1]))
                    continue;
                if (taken &&
                    (joint_is_within(s->skeleton, taken[0].end, a) || joint_is_within(s->skeleton, taken[0].end, b) ||
                     joint_is_within(s->skeleton, a, taken[0].upper) ||
                     joint_is_within(s->skeleton, a, taken[1].upper)))
                    continue;
                memcpy(limbs, pair, sizeof pair);
                best = difference;
                found = true;
            }
        }
        if (found) return true;
    }
    return false;
}

static Vec3 between(const Search *s, int from, int to) { return vec3_sub(s->clues[to].point, s->clues[from].point); }

// By the names if they tell, and otherwise by the direction `left`.
static void order_sides(const Search *s, Limb *limbs, Vec3 left) {
    int side = s->clues[limbs[0].lower].side;
    if (side == NO_SIDE ? vec3_dot(between(s, limbs[1].lower, limbs[0].lower), left) >= 0 : side == SIDE_LEFT) return;
    Limb first = limbs[0];
    limbs[0] = limbs[1];
    limbs[1] = first;
}

// From the way that the toes point.
static Vec3 left_of_feet(const Search *s, const Limb *legs) {
    Vec3 left = {0, 0, 0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        int toe = s->clues[legs[side].end].next;
        if (toe == NO_JOINT) continue;
        Vec3 up = between(s, legs[side].end, legs[side].upper);
        left = vec3_add(left, vec3_cross(up, between(s, legs[side].end, toe)));
    }
    return vec3_length(left) > 0 ? left : (Vec3){1, 0, 0};
}

// The first descendant whose stem holds `word`.
static int joint_below(const Search *s, int top, const char *word) {
    for (int i = top + 1; i < s->count; i++)
        if (!s->clues[i].is_helper && strstr(s->clues[i].stem, word) && joint_is_within(s->skeleton, i, top)) return i;
    return NO_JOINT;
}

// By name, or else where the longest branch of the chest, other than the arms, ends or forks.
static int find_head(const Search *s, const Anatomy *a) {
    int head = joint_below(s, a->chest, "head");
    if (head != NO_JOINT) return head;
    for (int i = a->chest + 1; i < s->count; i++) {
        if (parent_of(s, i) != a->chest || s->clues[i].side != NO_SIDE ||
            joint_is_within(s->skeleton, a->arms[0].end, i) || joint_is_within(s->skeleton, a->arms[1].end, i))
            continue;
        if (head == NO_JOINT || s->clues[i].reach > s->clues[head].reach) head = i;
    }
    while (head != NO_JOINT) {
        int next = s->clues[head].next, children = 0;
        for (int i = head + 1; i < s->count && children < 2; i++) children += parent_of(s, i) == head;
        if (children != 1 || s->clues[next].is_helper || is_called(s, next, "face jaw ")) break;
        head = next;
    }
    return head;
}

static bool find_parts(const Search *s, Anatomy *a) {
    bool has_arms = limbs_by_name(s, &ARM_WORDS, a->arms);
    if (!limbs_by_name(s, &LEG_WORDS, a->legs)) {
        if (!limbs_by_shape(s, has_arms ? a->arms : NULL, a->legs)) return false;
        order_sides(s, a->legs, left_of_feet(s, a->legs));
    }
    if (!has_arms) {
        if (!limbs_by_shape(s, a->legs, a->arms)) return false;
        order_sides(s, a->arms, between(s, a->legs[SIDE_RIGHT].lower, a->legs[SIDE_LEFT].lower));
    }
    a->chest = common_ancestor(s, a->arms[0].upper, a->arms[1].upper);
    a->hips = common_ancestor(s, a->chest, common_ancestor(s, a->legs[0].upper, a->legs[1].upper));
    if (a->hips == NO_JOINT) return false;
    a->head = find_head(s, a);
    static const char *const fingers[FINGER_COUNT] = {"thumb", "index", "middle", "ring", "pinky"};
    for (int side = 0; side < SIDE_COUNT; side++) {
        int toe = s->clues[a->legs[side].end].next, hand = a->arms[side].end;
        a->toes[side] = toe != NO_JOINT && s->clues[toe].is_helper ? joint_below(s, a->legs[side].end, "toe") : toe;
        for (int i = 0; i < FINGER_COUNT; i++) a->fingers[side][i] = joint_below(s, hand, fingers[i]);
        int *last = &a->fingers[side][FINGER_COUNT - 1];
        if (*last == NO_JOINT) *last = joint_below(s, hand, "little");
    }
    return true;
}

bool anatomy_find(const Skeleton *skeleton, Anatomy *anatomy) {
    Search search = {skeleton, (int)skeleton->joints.count, mem_zeroed(skeleton->joints.count, sizeof(Clue))};
    gather_clues(&search);
    bool found = find_parts(&search, anatomy);
    free(search.clues);
    return found;
}

double anatomy_leg_length(const Anatomy *anatomy, const Affine *places) {
    double sum = 0;
    for (const Limb *leg = anatomy->legs; leg < anatomy->legs + SIDE_COUNT; leg++)
        sum += vec3_length(vec3_sub(places[leg->upper].origin, places[leg->lower].origin)) +
               vec3_length(vec3_sub(places[leg->lower].origin, places[leg->end].origin));
    return sum / SIDE_COUNT;
}
