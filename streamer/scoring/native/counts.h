/* Counting a document's words, pairs and negated words, in both of its forms. */

#define A_NEGATED_WORD UINT32_MAX /* In place of a pair's second stem. */

static inline uint32_t greater(const uint32_t counts[2]) {
    return counts[0] > counts[1] ? counts[0] : counts[1];
}

static size_t count_tokens(const Cache *cache) {
    size_t count = 0;
    for (size_t at = 0; at < cache->field_count; at++) count += cache->fields[at].tokens.size;
    return count;
}

/* Lists the document's distinct stems in `held_words`, and leaves their counts at zero again. */
static void count_words(Cache *cache) {
    size_t most = count_tokens(cache), size = 0;
    Held *restrict held = REFILL(cache->held_words, most);
    CountedWord *restrict by_stem = cache->by_stem.at;
    for (size_t field = 0; field < cache->field_count; field++) {
        Numbers tokens = cache->fields[field].tokens;
        for (size_t at = 0; at < tokens.size; at++) {
            uint32_t *counts = by_stem[held[size].number = tokens.at[at] >> STEM_SHIFT].counts;
            size += !(counts[0] | counts[1]);
            counts[field / 2]++;
        }
    }
    for (size_t at = 0; at < size; at++) {
        uint32_t *counts = by_stem[held[at].number].counts;
        held[at].count = greater(counts), counts[0] = counts[1] = 0;
    }
    cache->held_words.size = size;
}

/* A hash table of the document's pairs. A slot holds a place in `pairs`, from 1. */
typedef struct {
    CountedPair *restrict pairs;
    uint32_t *restrict slots, size, mask;
    Table weighed;
} PairCounter;

/* Whether a pair is new is as good as random, so no branch depends on it. */
static inline void count_pair(PairCounter *counter, Tag tag, size_t form) {
    uint32_t at = tag.value & counter->mask, place;
    __builtin_prefetch(&counter->weighed.filter[tag.value & counter->weighed.mask]);
    counter->pairs[0].stems = tag.head;
    while (counter->pairs[place = counter->slots[at]].stems != tag.head)
        at = (at + 1) & counter->mask;
    counter->size += !place;
    counter->slots[at] = place |= counter->size & -!place;
    counter->pairs[place].stems = tag.head, counter->pairs[place].counts[form]++;
}

/* Counts the pairs and then the negated words in `pairs`. Returns the number of distinct pairs. */
VECTORISED
static size_t count_pairs(Cache *cache) {
    size_t most = count_tokens(cache) + 1;
    Field *end = cache->fields + cache->field_count;
    for (Field *field = cache->fields; cache->weighs_negated && field < end; field++)
        find_negated(cache, field), most += field->negated_count;
    size_t slots = (size_t)1 << (64 - __builtin_clzll(4 * most));
    PairCounter counter = {ZEROS(cache->pairs, most), ZEROS(cache->slots, slots), 0, slots - 1,
                           cache->weighed};
    for (size_t field = 0; field < cache->field_count; field++) {
        Numbers tokens = cache->fields[field].tokens;
        for (size_t at = 1; at < tokens.size; at++)
            count_pair(&counter, tag_of_pair(tokens.at[at - 1] >> STEM_SHIFT,
                                             tokens.at[at] >> STEM_SHIFT), field / 2);
    }
    size_t pairs = counter.size;
    for (const Field *field = cache->fields; field < end; field++)
        for (size_t at = 0, left = field->negated_count; left && at < field->tokens.size; at++) {
            if (field->roles.at[at] < IS_NEGATED) continue;
            Tag tag = tag_of_pair(field->tokens.at[at] >> STEM_SHIFT, A_NEGATED_WORD);
            count_pair(&counter, tag, (field - cache->fields) / 2), left--;
        }
    cache->pairs.size = counter.size + 1;
    return pairs;
}
