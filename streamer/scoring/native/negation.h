/* Which words of a field lie in the scope of a negation, as text/negation.py defines it. */

#define SCOPE 6
#define IS_NEGATED 128 /* A flag in `roles`. */

/* The roles are in the order of `ROLES`, from 1. */
enum { NO_ROLE, BEFORE, BEFORE_LIST, AFTER, BOTH, LAST, FALSE_CUE, END_CUE, AND_CUE, OR_CUE };
enum { NO_GAP, COMMA, CLAUSE };

/* `groups` has the cues of each first stem, longest first, each as (role, stems). Those first
 * stems get the cache's first numbers, so one comparison says whether a word may start a cue. */
static void add_cues(Cache *cache, Object *groups) {
    for (size_t group = 0; group < length(groups); group++)
        stem_number(cache, bytes_of(item(item(item(item(groups, group), 0), 1), 0)));
    for (size_t group = 0; group < length(groups); group++) {
        Object *cues = item(groups, group);
        *EXTEND(cache->cues, 1) = cache->lists.size;
        for (size_t cue = 0; cue < length(cues); cue++) {
            Object *stems = item(item(cues, cue), 1);
            *EXTEND(cache->lists, 1) = length(stems);
            *EXTEND(cache->lists, 1) = number_at(item(cues, cue), 0);
            for (size_t at = 0; at < length(stems); at++)
                *EXTEND(cache->lists, 1) = stem_number(cache, bytes_of(item(stems, at)));
        }
        *EXTEND(cache->lists, 1) = 0;
    }
}

static int is_dash_or_ellipsis(const char *at) {
    return at[0] == '\xE2' && at[1] == '\x80' && memchr("\x93\x94\xA6", at[2], 3);
}

static int gap_before(const Field *field, size_t word) {
    if (!word || word >= field->tokens.size) return CLAUSE;
    const char *at = field->text.at + field->places.at[word - 1].end;
    const char *end = field->text.at + field->places.at[word].start;
    size_t characters = 0, breaks = is_capital(*end), stops = 0, hyphens = 0, commas = 0;
    for (; at < end; at++) {
        if (*at != ' ' && (memchr(";:!?()[]|", *at, 9) || is_dash_or_ellipsis(at))) return CLAUSE;
        characters += (*at & 0xC0) != 0x80, breaks += *at == '\n';
        stops += *at == '.', hyphens += *at == '-', commas += *at == ',';
    }
    if ((stops && characters > 1) || (hyphens && characters > 2) || breaks > 1) return CLAUSE;
    return commas ? COMMA : NO_GAP;
}

static int role_of(const Field *field, size_t word) {
    return word < field->roles.size ? field->roles.at[word] & ~IS_NEGATED : NO_ROLE;
}

static void negate(Field *field, size_t word) {
    if (!field->roles.at[word]) field->roles.at[word] = IS_NEGATED, field->negated_count++;
}

static int continues_list(const Field *field, size_t at) {
    if (role_of(field, at) == OR_CUE) return 1;
    at += role_of(field, at) == AND_CUE;
    if (role_of(field, at + 1) || gap_before(field, at + 1)) return 1;
    return gap_before(field, at + 2) == COMMA || role_of(field, at + 2) >= AND_CUE;
}

static void negate_forward(Field *field, size_t first, int takes_list) {
    for (size_t at = first, last = first + SCOPE; at < last; at++) {
        int gap = gap_before(field, at), role = role_of(field, at);
        if (gap == CLAUSE || (role && role < AND_CUE)) return;
        if (gap == COMMA || role == AND_CUE) {
            if (!(takes_list && at > first && continues_list(field, at))) return;
            last = at + SCOPE;
        }
        negate(field, at);
    }
}

static void negate_backward(Field *field, size_t start) {
    for (size_t at = start; start - at < SCOPE && !gap_before(field, at); at--) {
        int role = role_of(field, at - 1);
        if (role && role != OR_CUE) return;
        negate(field, at - 1);
    }
}

/* The longest cue that starts at a word, as (length, role, stems). Its length is 0 if none does. */
static const uint32_t *cue_at(const Cache *cache, const uint32_t *word, size_t words_left) {
    const uint32_t *cue = cache->lists.at + cache->cues.at[*word >> STEM_SHIFT];
    for (; cue[0]; cue += 2 + cue[0]) {
        size_t same = 1;
        while (same < cue[0] && same < words_left && word[same] >> STEM_SHIFT == cue[2 + same])
            same++;
        if (same == cue[0]) break;
    }
    return cue;
}

/* Fills in the field's `roles`, once. */
static void find_negated(Cache *cache, Field *field) {
    size_t size = field->tokens.size;
    if (field->roles.size == size) return;
    unsigned char *roles = memset(EXTEND(field->roles, size), NO_ROLE, size);
    const uint32_t *tokens = field->tokens.at, no_cue = cache->cues.size << STEM_SHIFT;
    Numbers *likely = &cache->starts[0], *found = &cache->starts[1];
    found->size = 0;
    uint32_t *restrict starts = REFILL(*likely, size), count = 0;
    for (size_t at = 0; at < size; at++) starts[count] = at, count += tokens[at] < no_cue;
    for (size_t at = 0, end = 0; at < count; at++) {
        if (starts[at] < end) continue;
        const uint32_t *cue = cue_at(cache, tokens + starts[at], size - starts[at]);
        for (end = starts[at]; end < starts[at] + cue[0]; end++) roles[end] = cue[1];
        if (cue[0] && (cue[1] == BOTH || cue[1] == LAST))
            roles[end - 1] |= IS_NEGATED, field->negated_count++;
        if (cue[0] && cue[1] <= BOTH) *EXTEND(*found, 1) = starts[at], *EXTEND(*found, 1) = end;
    }
    for (size_t at = 0; at < found->size; at += 2) {
        int role = role_of(field, found->at[at]);
        if (role != AFTER) negate_forward(field, found->at[at + 1], role == BEFORE_LIST);
        if (role >= AFTER) negate_backward(field, found->at[at]);
    }
}
