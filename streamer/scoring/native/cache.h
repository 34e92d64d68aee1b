/* What outlives a document and a model: the words read so far, and space to work in. */

/* A short form in one spelling. callbacks.py keeps alive what it points to. */
typedef struct {
    uint32_t certain, fixed;
    uint32_t first_list;     /* The number of its first list of keys, as context.h counts them. */
    Span replacement, json;  /* Where `fixed`: its expansion in a document with a certain match. */
    Object *match, *context; /* The context is NULL if only Python can resolve it. */
} Match;

typedef struct {
    uint32_t start, end, match;
} Occurrence;

/* A word's bytes in its text, and where `lists` has the patterns that it fits. */
typedef struct {
    uint32_t start, end, patterns;
} Place;

/* A title or a text, as written or as expanded. */
typedef struct {
    Text text;
    Numbers tokens;
    ARRAY(Place) places;
    ARRAY(unsigned char) roles; /* Each word's part in a negation. Empty until it is needed. */
    size_t negated_count;
    ARRAY(Occurrence) occurrences;
} Field;

/* A stem's numbers as a term of any word evidence and as a stem that any rule tests, or 0. Then its
 * counts in the document's two forms. */
typedef struct {
    uint32_t term, tested, counts[2];
} CountedWord;

typedef struct {
    uint64_t stems;
    uint32_t counts[2];
} CountedPair;

/* A word or a term of the document, with the greater of its counts in the two forms. */
typedef struct {
    uint32_t number, count;
} Held;

/* Where an index has the weights of a held term. */
typedef struct {
    uint32_t first, count, factor;
} HeldRow;

typedef struct {
    /* Kept alive by Python. */
    Object *stem, *read_words, *read_shape, *read_match, *resolve, *fits_pattern;
    int has_patterns, has_glossary, stems_english, weighs_negated;
    size_t most_digits;
    char in_forms[128]; /* The characters that keep a chunk from being known by its shape. */
    Table stems, words, flags;
    ARRAY(CountedWord) by_stem;
    struct TermSet *terms;
    Table special_chunks, shapes; /* Each gives where a key's list is in `lists`. */
    Numbers lists;                /* A count, then the items. The first list is empty. */
    Numbers cues;                 /* Where `lists` has those that start with a stem. */
    Table spellings, long_forms, key_weights; /* To places in `matches`, stems and `weights`. */
    ARRAY(Match) matches;
    ARRAY(double) weights;
    uint32_t key_lists;
    Table weighed;         /* From the stems of a pair or a negated word to its number as a term. */
    Object *weighed_terms; /* The terms of any word evidence, in a list that Python keeps alive. */
    /* The document: its title and text, and then the same expanded if `field_count` is 4. */
    Field fields[4];
    size_t field_count;
    ARRAY(Held) held_words, held_terms;
    /* Scratch space. */
    ARRAY(CountedPair) pairs;
    ARRAY(HeldRow) held_rows;
    ARRAY(Tag) tags;
    ARRAY(int64_t) sums;
    ARRAY(int32_t) dense_sums;
    Numbers edges, plain_tokens, slots, offsets, starts[2];
    Text lower, key, shape, json;
    ARRAY(uint64_t) listed;
} Cache;

/* A copy with the padding that a table needs. It lasts until the next one. */
static Span padded(Cache *cache, Span key) {
    cache->key.size = 0;
    append(&cache->key, key);
    return (Span){cache->key.at, key.size};
}

static uint32_t stem_number(Cache *cache, Span stem) {
    stem = padded(cache, stem);
    uint32_t number = find(&cache->stems, stem);
    if (number != ABSENT) return number;
    *EXTEND(cache->by_stem, 1) = (CountedWord){0};
    return insert(&cache->stems, stem, cache->by_stem.size - 1);
}
