/* From tokens to the terms that a document holds, of those that any rule tests.
 *
 * The cache numbers the terms, so a profile that stays the same is not read again. Terms and links
 * are numbered from 1, and 0 stands for none. Nothing is cleared between documents: an entry counts
 * only if it bears the current `stamp`.
 */

enum { KIND_WORD, KIND_TITLE, KIND_TWICE, KIND_PHRASE, KIND_DIGITS, KIND_ANY, KIND_NEGATED,
       KIND_AFFIRMED, KIND_NEAR, KIND_SEARCH, KIND_OTHER };
#define ALWAYS 1 /* The term that every document holds, for rules that need none. */

/* Not the type of a size, so the compiler knows that writing one changes no array's size. */
typedef unsigned long long Stamp;

typedef struct {
    Stamp stamp;
    uint32_t first_link;
} Term;

typedef struct {
    uint32_t term, next; /* An any-of term of which another term is an alternative. */
} Link;

typedef struct {
    Stamp stamp;
    uint64_t followers; /* A Bloom filter: a bit, by number modulo 64, for each second stem. */
    uint32_t word, title, twice;
    uint32_t phrase : 31, continues_phrase : 1; /* The node of the phrases that start with it. */
} Stem;

/* A term that searches.h tests. Its parts are numbers of stems, among which the cache counts
 * patterns. Only KIND_NEAR has a second phrase. */
typedef struct {
    uint32_t term, kind, distance, first_part, sizes[2];
} Search;
#define ANY_WORD UINT32_MAX /* The part `*`. */

typedef struct TermSet {
    Table term_numbers, phrase_steps; /* A trie: from a node and a stem to the next node. */
    ARRAY(Term) terms;
    ARRAY(Link) links;
    ARRAY(Stem) stems; /* By `tested`. The first stands for those that no rule tests. */
    ARRAY(Search) searches;
    Numbers parts, tests, phrase_terms, held;
    uint32_t digits[DIGITS_MASK + 1];
    Stamp stamp;
} TermSet;

static inline Stem *stem_in(const TermSet *set, const Cache *cache, uint32_t stem) {
    return &set->stems.at[cache->by_stem.at[stem].tested];
}

static Stem *stem_entry(TermSet *set, Cache *cache, uint32_t stem) {
    uint32_t *tested = &cache->by_stem.at[stem].tested;
    if (!*tested) *EXTEND(set->stems, 1) = (Stem){0}, *tested = set->stems.size - 1;
    return &set->stems.at[*tested];
}

static uint32_t new_node(TermSet *set) {
    *EXTEND(set->phrase_terms, 1) = 0;
    return set->phrase_terms.size - 1;
}

static TermSet *new_term_set(void) {
    TermSet *set = allocated(calloc(1, sizeof(TermSet)));
    open_table(&set->term_numbers, 1 << 10), open_table(&set->phrase_steps, 1 << 10);
    ZEROS(set->terms, ALWAYS + 1), ZEROS(set->held, ALWAYS + 1);
    ZEROS(set->links, 1), ZEROS(set->stems, 1), new_node(set);
    return set;
}

static void free_term_set(TermSet *set) {
    close_table(&set->term_numbers), close_table(&set->phrase_steps);
    free(set->terms.at), free(set->links.at), free(set->stems.at), free(set->searches.at);
    free(set->parts.at), free(set->tests.at), free(set->phrase_terms.at);
    free(set->held.at), free(set);
}

static void add_phrase(TermSet *set, Cache *cache, Object *parts, uint32_t term) {
    uint32_t second = stem_number(cache, bytes_of(item(parts, 1)));
    Stem *first = stem_entry(set, cache, stem_number(cache, bytes_of(item(parts, 0))));
    first->followers |= UINT64_C(1) << second % 64;
    if (!first->phrase) first->phrase = new_node(set);
    uint32_t node = first->phrase;
    for (size_t at = 1; at < length(parts); at++) {
        uint32_t stem = stem_number(cache, bytes_of(item(parts, at)));
        stem_entry(set, cache, stem)->continues_phrase = 1;
        Tag tag = tag_of_pair(node, stem);
        node = find_tag(&set->phrase_steps, tag, (Span){0});
        if (node == ABSENT)
            node = insert_tag(&set->phrase_steps, tag, (Span){0}, new_node(set));
    }
    set->phrase_terms.at[node] = term;
}

/* It is given as (kind, distance, phrases). */
static void add_search(TermSet *set, Cache *cache, Object *spec, uint32_t term) {
    Search search = {term, number_at(spec, 0), number_at(spec, 1), set->parts.size};
    for (size_t side = 0; side < length(item(spec, 2)); side++) {
        Object *parts = item(item(spec, 2), side);
        search.sizes[side] = length(parts);
        for (size_t at = 0; at < length(parts); at++) {
            Span part = bytes_of(item(parts, at));
            uint32_t stem = stem_number(cache, part);
            stem_entry(set, cache, stem);
            *EXTEND(set->parts, 1) = part.size == 1 && *part.at == '*' ? ANY_WORD : stem;
        }
    }
    *EXTEND(set->searches, 1) = search;
}

/* The number of a term, given as (name, kind, parts). */
static uint32_t add_term(TermSet *set, Cache *cache, Object *spec) {
    Span name = padded(cache, bytes_of(item(spec, 0)));
    uint32_t term = find(&set->term_numbers, name);
    if (term != ABSENT) return term;
    term = insert(&set->term_numbers, name, set->terms.size);
    *EXTEND(set->terms, 1) = (Term){0};
    (void)REFILL(set->held, set->terms.size);

    size_t kind = number_at(spec, 1);
    Object *parts = item(spec, 2);
    if (kind <= KIND_TWICE) {
        Stem *stem = stem_entry(set, cache, stem_number(cache, bytes_of(item(parts, 0))));
        if (kind == KIND_WORD) stem->word = term;
        else if (kind == KIND_TITLE) stem->title = term;
        else stem->twice = term;
    } else if (kind == KIND_PHRASE) {
        add_phrase(set, cache, parts, term);
    } else if (kind == KIND_DIGITS) {
        set->digits[number_at(parts, 0) & DIGITS_MASK] = term;
    } else if (kind == KIND_SEARCH) {
        add_search(set, cache, parts, term);
    } else if (kind == KIND_ANY) {
        for (size_t at = 0; at < length(parts); at++) {
            uint32_t alternative = add_term(set, cache, item(parts, at));
            *EXTEND(set->links, 1) = (Link){term, set->terms.at[alternative].first_link};
            set->terms.at[alternative].first_link = set->links.size - 1;
        }
    }
    return term;
}

/* `held` has room for every term. Term 0 stands for none, and is held from the start. */
static inline void hold(TermSet *set, uint32_t term) {
    set->held.at[set->held.size] = term;
    set->held.size += set->terms.at[term].stamp != set->stamp;
    set->terms.at[term].stamp = set->stamp;
}

static void start_document(TermSet *set) {
    set->terms.at[0].stamp = ++set->stamp;
    set->held.size = 0;
    hold(set, ALWAYS);
}

static void hold_phrases(TermSet *set, const Cache *cache, uint32_t node, const uint32_t *next,
                         const uint32_t *end) {
    for (; next < end; next++) {
        uint32_t stem = *next >> STEM_SHIFT;
        if (!stem_in(set, cache, stem)->continues_phrase) return;
        node = find_tag(&set->phrase_steps, tag_of_pair(node, stem), (Span){0});
        if (node == ABSENT) return;
        hold(set, set->phrase_terms.at[node]);
    }
}

VECTORISED
static void hold_terms(TermSet *set, const Cache *cache) {
    for (size_t at = 0; at < cache->held_words.size; at++) {
        Held word = cache->held_words.at[at];
        Stem *stem = stem_in(set, cache, word.number);
        stem->stamp = set->stamp;
        hold(set, stem->word), hold(set, stem->twice & -(word.count > 1));
    }
    uint32_t digit_counts = 0;
    for (size_t field = 0; field < cache->field_count; field++) {
        const Numbers *tokens = &cache->fields[field].tokens;
        const uint32_t *end = tokens->at + tokens->size;
        const Stem *before = set->stems.at;
        for (const uint32_t *token = tokens->at; token < end; token++) {
            uint32_t number = *token >> STEM_SHIFT;
            const Stem *stem = stem_in(set, cache, number);
            if (field % 2 == 0) hold(set, stem->title);
            digit_counts |= 1u << (*token & DIGITS_MASK);
            if (before->followers >> number % 64 & stem->continues_phrase)
                hold_phrases(set, cache, before->phrase, token, end);
            before = stem;
        }
    }
    for (digit_counts &= ~1u; digit_counts; digit_counts &= digit_counts - 1)
        hold(set, set->digits[__builtin_ctz(digit_counts)]);
}

/* Holds each any-of term that has an alternative which is held. */
static void hold_alternatives(TermSet *set) {
    for (size_t at = 0; set->links.size > 1 && at < set->held.size; at++)
        for (uint32_t link = set->terms.at[set->held.at[at]].first_link; link;
             link = set->links.at[link].next)
            hold(set, set->links.at[link].term);
}
