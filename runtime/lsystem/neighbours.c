#include "runtime/lsystem/neighbours.h"

#include "lang/base/array.h"

// The end of the word stands for "none" in both directions, and acts as a `]` that nothing matches.
typedef enum { PART_ORDINARY, PART_IGNORED, PART_OPENING, PART_CLOSING } ModulePart;

static inline ModulePart part_at(const Neighbours *neighbours, uint32_t place) {
    if (place == neighbours->word->module_count) return PART_CLOSING;
    uint16_t symbol = neighbours->word->modules[place].symbol;
    if (neighbours->symbols[symbol].is_ignored) return PART_IGNORED;
    return symbol == '[' ? PART_OPENING : symbol == ']' ? PART_CLOSING : PART_ORDINARY;
}

// Links every module to the nearest ordinary one towards the root.
static void link_left(Neighbours *neighbours) {
    uint32_t count = (uint32_t)neighbours->word->module_count, latest = count;
    ARRAY(uint32_t) forks = {0};
    neighbours->left = mem_alloc(count, sizeof *neighbours->left);
    for (uint32_t i = 0; i < count; i++) {
        neighbours->left[i] = latest;
        switch (part_at(neighbours, i)) {
        case PART_ORDINARY: latest = i; break;
        case PART_OPENING: array_push(&forks, latest); break;
        case PART_CLOSING: latest = forks.count ? array_pop(&forks) : count; break;
        case PART_IGNORED: break;
        }
    }
    array_free(&forks);
}

// The `]` of the branch that holds `place`, which is an ordinary module or that `]` itself.
static uint32_t branch_end(const Neighbours *neighbours, uint32_t place) {
    return part_at(neighbours, place) == PART_ORDINARY ? neighbours->right[place] : place;
}

// Links an ignored module to the next that is not; an ordinary one to the `]` of its branch; and both brackets of a
// branch to where its parent goes on, at an ordinary module or a `]`.
static void link_right(Neighbours *neighbours) {
    uint32_t count = (uint32_t)neighbours->word->module_count, visible = count, onward = count;
    uint32_t *right = neighbours->right = mem_alloc(count, sizeof *right);
    for (uint32_t i = count; i-- > 0;) {
        switch (part_at(neighbours, i)) {
        case PART_IGNORED: right[i] = visible; continue;
        case PART_ORDINARY:
            right[i] = branch_end(neighbours, onward);
            onward = i;
            break;
        case PART_CLOSING:
            right[i] = onward;
            onward = i;
            break;
        case PART_OPENING: {
            uint32_t end = branch_end(neighbours, onward);
            right[i] = onward = end == count ? count : right[end];
        }
        }
        visible = i;
    }
}

static void locate_parameters(Neighbours *neighbours) {
    const Word *word = neighbours->word;
    neighbours->first_parameters = mem_alloc(word->module_count, sizeof *neighbours->first_parameters);
    for (uint32_t i = 0, first = 0; i < word->module_count; first += word->modules[i++].parameter_count)
        neighbours->first_parameters[i] = first;
}

Neighbours neighbours_link(const Word *word, const RuleSymbol *symbols, ContextNeeds needs) {
    Neighbours neighbours = {.word = word, .symbols = symbols};
    if (needs.left) link_left(&neighbours);
    if (needs.right) link_right(&neighbours);
    if (needs.parameters) locate_parameters(&neighbours);
    return neighbours;
}

void neighbours_free(Neighbours *neighbours) {
    free(neighbours->left);
    free(neighbours->right);
    free(neighbours->first_parameters);
}

static inline bool match_module(const Neighbours *neighbours, const RuleModule *wanted, uint32_t place,
                                WordParameter *bound) {
    const Word *word = neighbours->word;
    if (place == word->module_count) return false;
    WordModule found = word->modules[place];
    if (found.symbol != wanted->symbol || found.parameter_count != wanted->count) return false;
    for (uint32_t i = 0; i < wanted->count; i++)
        bound[wanted->first + i] = word->parameters[neighbours->first_parameters[place] + i];
    return true;
}

bool neighbours_match_left(const Neighbours *neighbours, RuleModules pattern, uint32_t place, WordParameter *bound) {
    for (uint32_t i = pattern.count; i-- > 0;) {
        place = neighbours->left[place];
        if (!match_module(neighbours, &pattern.items[i], place, bound)) return false;
    }
    return true;
}

bool neighbours_match_right(const Neighbours *neighbours, RuleModules pattern, uint32_t place, WordParameter *bound) {
    for (uint32_t i = 0; i < pattern.count; i++) {
        const RuleModule *wanted = &pattern.items[i];
        if (part_at(neighbours, ++place) == PART_IGNORED) place = neighbours->right[place];
        if (wanted->symbol != '[' && part_at(neighbours, place) == PART_OPENING) place = neighbours->right[place];
        if (wanted->symbol == ']') place = branch_end(neighbours, place);
        if (!match_module(neighbours, wanted, place, bound)) return false;
    }
    return true;
}
