/* Terms that depend on where words stand: negation, nearness and patterns, as in `TermLocator`.
 *
 * A document is searched for such a term only if it holds all of the term's stems and patterns.
 */

static int fits(const Cache *cache, const Field *field, size_t word, uint32_t part) {
    if (part == ANY_WORD || field->tokens.at[word] >> STEM_SHIFT == part) return 1;
    const uint32_t *patterns = cache->lists.at + field->places.at[word].patterns;
    for (uint32_t at = 1; at <= patterns[0]; at++)
        if (patterns[at] == part) return 1;
    return 0;
}

static void find_starts(const Cache *cache, const Field *field, const uint32_t *parts, size_t size,
                        Numbers *starts) {
    starts->size = 0;
    for (size_t start = 0; start + size <= field->tokens.size; start++) {
        size_t same = 0;
        while (same < size && fits(cache, field, start + same, parts[same])) same++;
        if (same == size) *EXTEND(*starts, 1) = start;
    }
}

/* Whether one of `later` starts at most `distance` words after the end of one of `earlier`. */
static int follows(const Numbers *earlier, size_t size, const Numbers *later, size_t distance) {
    for (size_t at = 0, next = 0; at < earlier->size; at++) {
        size_t end = earlier->at[at] + size;
        while (next < later->size && later->at[next] < end) next++;
        if (next < later->size && later->at[next] - end <= distance) return 1;
    }
    return 0;
}

static size_t count_in_field(const TermSet *set, Cache *cache, Field *field, const Search *search) {
    const uint32_t *parts = set->parts.at + search->first_part, *sizes = search->sizes;
    int is_scoped = search->kind == KIND_NEGATED || search->kind == KIND_AFFIRMED;
    if (is_scoped) find_negated(cache, field);
    if (search->kind == KIND_NEGATED && !field->negated_count) return 0;
    Numbers *one = &cache->starts[0], *other = &cache->starts[1];
    find_starts(cache, field, parts, sizes[0], one);
    if (search->kind == KIND_NEAR) {
        find_starts(cache, field, parts + sizes[0], sizes[1], other);
        return follows(one, sizes[0], other, search->distance) ||
               follows(other, sizes[1], one, search->distance);
    }
    size_t negated = 0;
    for (size_t at = 0; is_scoped && at < one->size; at++)
        negated += field->roles.at[one->at[at]] >= IS_NEGATED;
    return search->kind == KIND_NEGATED ? negated : one->size - negated;
}

static void stamp_patterns(TermSet *set, const Cache *cache, const Field *field) {
    for (size_t word = 0; word < field->places.size; word++) {
        const uint32_t *patterns = cache->lists.at + field->places.at[word].patterns;
        for (uint32_t at = 1; at <= patterns[0]; at++)
            stem_in(set, cache, patterns[at])->stamp = set->stamp;
    }
}

/* Reads one form of the document, after `hold_terms` has stamped the stems of both. */
static void hold_searches(TermSet *set, Cache *cache, Field *title, Field *text) {
    if (cache->has_patterns)
        stamp_patterns(set, cache, title), stamp_patterns(set, cache, text);
    for (size_t at = 0; at < set->searches.size; at++) {
        const Search *search = &set->searches.at[at];
        const uint32_t *part = set->parts.at + search->first_part;
        const uint32_t *end = part + search->sizes[0] + search->sizes[1];
        while (part < end &&
               (*part == ANY_WORD || stem_in(set, cache, *part)->stamp == set->stamp))
            part++;
        if (part < end) continue;
        size_t count = count_in_field(set, cache, title, search);
        if (search->kind != KIND_TITLE) count += count_in_field(set, cache, text, search);
        if (count > (search->kind == KIND_TWICE)) hold(set, search->term);
    }
}
