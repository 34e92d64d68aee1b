/* From text to tokens, through a cache of words and of chunks (the pieces between spaces).
 *
 * This file reads only plain ASCII: a word is a run of letters and digits, in lower case. A chunk
 * with anything more to it goes to Python, once: for its words if it holds other scripts, symbols,
 * a long word or one that fits a pattern, and for its short forms if it may hold any.
 */

/* A token is its stem's number, then three flags, then four bits for its count of digits. */
#define STEM_SHIFT 7
#define SPECIAL 64u         /* Python must split its chunk into words. */
#define MAY_MATCH_FIRST 32u /* As the first thing in a chunk, it may start a short form. */
#define MAY_MATCH 16u
#define DIGITS_MASK 15u

#define NOT_PLAIN 0x80 /* In `lower`: a byte beyond ASCII, or one of `SYMBOLS` in text/words.py. */

/* A short form in a chunk. The offsets count bytes from the start of the chunk. */
typedef struct {
    uint32_t start, end, certain, fixed;
    Span replacement, json; /* Where `fixed`: its expansion in a document with a certain match. */
    Object *match, *context; /* The context is NULL if only Python can resolve it. */
} Match;

/* A word of up to 12 letters, padded with zeros. Comparing it takes no loop. */
typedef struct {
    uint64_t head;
    uint32_t tail, token;
} RecentWord;
#define RECENT_BITS 15

typedef struct {
    size_t chunk_start;
    uint32_t match;
} Occurrence;

/* A word's bytes in its text, and where `lists` has the patterns that it fits. */
typedef struct {
    uint32_t start, end, patterns;
} Place;

/* A title or a text. */
typedef struct {
    Text text, expanded;
    const Text *read; /* The one of those two that the tokens are from. */
    Numbers tokens;
    ARRAY(Place) places;
    ARRAY(unsigned char) roles; /* Each word's part in a negation. Empty until it is needed. */
    size_t negated_count;
    ARRAY(Occurrence) occurrences;
} Field;

/* A word or a pair of the document, with its counts in this form and in the one before. */
typedef struct {
    uint64_t key;
    uint32_t count, earlier_count;
} Counted;

typedef struct {
    uint32_t term, factor;
} HeldTerm;

/* Where an index has the weights of a held term. */
typedef struct {
    uint32_t first, count, factor;
} HeldRow;

typedef struct {
    /* Kept alive by Python. */
    Object *stem, *read_words, *read_matches, *end_keys, *resolve, *fits_pattern;
    int has_patterns, weighs_negated;
    size_t longest_word, most_digits;
    RecentWord recent[1 << RECENT_BITS];
    Table stems, words, flags, pieces;
    Table special_chunks, matching_chunks; /* Each gives where a chunk's list is in `lists`. */
    Numbers lists;                         /* A count, then the items. The first list is empty. */
    Numbers cues;                          /* Where `lists` has those that start with a stem. */
    ARRAY(Match) matches;
    ARRAY(Object *) piece_keys;
    Table weighed;         /* From the key of a term of any word evidence to its number. */
    Object *weighed_terms; /* A list of those terms, kept alive by Python. */
    ARRAY(Counted) counted;
    size_t counted_negated; /* How many of those are negated words, which add no length. */
    ARRAY(HeldTerm) held_terms;
    ARRAY(HeldRow) held_rows;
    ARRAY(double) sums;
    Numbers edges, count_slots, starts[2];
    Field fields[2];
    Text lower, key, json; /* Scratch space. */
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
    return number != ABSENT ? number : insert(&cache->stems, stem, cache->stems.count);
}

static uint32_t add_word(Cache *cache, Span word) {
    if (cache->has_patterns) {
        Object *answer = ask(cache->fits_pattern, new_string(word));
        int fits = PyLong_AsSsize_t(answer);
        Py_DecRef(answer);
        if (fits) return insert(&cache->words, word, SPECIAL);
    }
    size_t digits = 0;
    for (size_t at = 0; at < word.size; at++) digits += word.at[at] <= '9';
    uint32_t token = find(&cache->flags, word);
    if (token == ABSENT) token = 0;
    if (digits) {
        token |= stem_number(cache, word) << STEM_SHIFT;
        if (digits == word.size) token |= digits < cache->most_digits ? digits : cache->most_digits;
    } else {
        Object *stem = ask(cache->stem, PyBytes_FromStringAndSize(word.at, word.size));
        token |= stem_number(cache, bytes_of(stem)) << STEM_SHIFT;
        Py_DecRef(stem);
    }
    return insert(&cache->words, word, token);
}

static uint32_t look_up_word(Cache *cache, Span word) {
    if (word.size > cache->longest_word || memchr(word.at, NOT_PLAIN, word.size)) return SPECIAL;
    uint32_t token = find(&cache->words, word);
    return token != ABSENT ? token : add_word(cache, word);
}

static inline uint32_t token_of(Cache *cache, Span word) {
    if (word.size > 12) return look_up_word(cache, word);
    static const char ones[12 + 16] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    uint64_t head, head_mask;
    uint32_t tail, tail_mask;
    memcpy(&head, word.at, 8), memcpy(&head_mask, ones + 12 - word.size, 8);
    memcpy(&tail, word.at + 8, 4), memcpy(&tail_mask, ones + 20 - word.size, 4);
    head &= head_mask, tail &= tail_mask;
    RecentWord *recent = &cache->recent[(head + tail) * SCATTER >> (64 - RECENT_BITS)];
    if ((recent->head ^ head) | (recent->tail ^ tail))
        *recent = (RecentWord){head, tail, look_up_word(cache, word)};
    return recent->token;
}

/* Moves on to a later character of UTF-8, and gives its offset in bytes. */
static size_t seek(Span text, size_t *bytes, size_t *characters, size_t character) {
    for (; *characters < character; ++*characters)
        do ++*bytes;
        while (*bytes < text.size && (text.at[*bytes] & 0xC0) == 0x80);
    return *bytes;
}

/* Each word takes four numbers in `lists`: its token and its `Place` in the chunk.
 * callbacks.py gives the layout of Python's answers, and keeps the matches alive. */
static uint32_t add_special_chunk(Cache *cache, Span chunk) {
    Object *words = ask(cache->read_words, new_string(chunk));
    size_t list = cache->lists.size, count = length(words), bytes = 0, characters = 0;
    *EXTEND(cache->lists, 1 + 4 * count) = count;
    for (size_t at = 0; at < count; at++) {
        Object *word = item(words, at), *read = item(word, 0), *patterns = item(read, 2);
        uint32_t *entry = cache->lists.at + list + 1 + 4 * at;
        entry[0] = stem_number(cache, bytes_of(item(read, 0))) << STEM_SHIFT | number_at(read, 1);
        entry[1] = seek(chunk, &bytes, &characters, number_at(word, 1));
        entry[2] = seek(chunk, &bytes, &characters, number_at(word, 2));
        entry[3] = length(patterns) ? cache->lists.size : 0;
        if (length(patterns)) *EXTEND(cache->lists, 1) = length(patterns);
        for (size_t each = 0; each < length(patterns); each++)
            *EXTEND(cache->lists, 1) = stem_number(cache, bytes_of(item(patterns, each)));
    }
    Py_DecRef(words);
    return insert(&cache->special_chunks, chunk, list);
}

static uint32_t add_matching_chunk(Cache *cache, Span chunk) {
    Object *matches = ask(cache->read_matches, new_string(chunk));
    uint32_t list = cache->lists.size;
    *EXTEND(cache->lists, 1) = length(matches);
    for (size_t at = 0; at < length(matches); at++) {
        Object *each = item(matches, at), *fixed = item(each, 4), *context = item(each, 5);
        Match match = {.start = number_at(each, 0), .end = number_at(each, 1),
                       .certain = number_at(each, 2), .match = item(each, 3),
                       .fixed = length(fixed) > 0, .context = length(context) ? context : NULL};
        if (match.fixed) {
            match.replacement = bytes_of(item(fixed, 0));
            match.json = bytes_of(item(fixed, 1));
        }
        *EXTEND(cache->lists, 1) = cache->matches.size;
        *EXTEND(cache->matches, 1) = match;
    }
    Py_DecRef(matches);
    return insert(&cache->matching_chunks, chunk, list);
}

static void take_words(Cache *cache, Field *field, Span chunk) {
    uint32_t list = find(&cache->special_chunks, chunk);
    if (list == ABSENT) list = add_special_chunk(cache, chunk);
    const uint32_t *entry = cache->lists.at + list + 1, offset = chunk.at - field->read->at;
    field->places.size = field->tokens.size;
    for (uint32_t at = 0; at < cache->lists.at[list]; at++, entry += 4) {
        *EXTEND(field->tokens, 1) = entry[0];
        *EXTEND(field->places, 1) = (Place){offset + entry[1], offset + entry[2], entry[3]};
    }
}

static void take_matches(Cache *cache, Field *field, Span chunk) {
    uint32_t list = find(&cache->matching_chunks, chunk);
    if (list == ABSENT) list = add_matching_chunk(cache, chunk);
    for (uint32_t at = 1; at <= cache->lists.at[list]; at++)
        *EXTEND(field->occurrences, 1) =
            (Occurrence){chunk.at - field->text.at, cache->lists.at[list + at]};
}

static int separates_chunks(char c) { return c == ' ' || c == '\n'; }

static Span chunk_around(const Text *text, size_t start, size_t end) {
    while (start && !separates_chunks(text->at[start - 1])) start--;
    while (end < text->size && !separates_chunks(text->at[end])) end++;
    return (Span){text->at + start, end - start};
}

/* Puts the text in `lower`, with zeros between words, and each word's start and end in `edges`.
 * Neither loop branches on the text: a mispredicted branch costs more than a word's lookup. */
static void find_edges(Cache *cache, const Text *text) {
    size_t size = text->size, count = 0;
    cache->lower.size = cache->edges.size = 0;
    const unsigned char *restrict written = (const unsigned char *)text->at;
    unsigned char *restrict lower = (unsigned char *)EXTEND(cache->lower, size + 1);
    for (size_t at = 0; at < size; at++) {
        unsigned char c = written[at], small = c | 32;
        unsigned char plain = ((unsigned char)(small - 'a') < 26) | ((unsigned char)(c - '0') < 10);
        unsigned char other = (c > 127) | (c == '+') | (c == '#') | (c == '&');
        lower[at] = (-plain & small) | (-other & NOT_PLAIN);
    }
    lower[size] = 0;
    uint32_t *restrict edges = EXTEND(cache->edges, size + 2);
    for (size_t at = 0, in_word = 0; at <= size; at++) {
        edges[count] = at;
        count += in_word ^ (lower[at] != 0);
        in_word = lower[at] != 0;
    }
    cache->edges.size = count;
}

/* Fills a field's tokens from one of its two texts, and from the original its short forms. */
static void tokenise(Cache *cache, Field *field, const Text *text) {
    find_edges(cache, text);
    field->read = text;
    field->tokens.size = field->places.size = field->occurrences.size = 0;
    field->roles.size = field->negated_count = 0;
    const uint32_t *first = cache->edges.at, *last = first + cache->edges.size;
    const char *matched_to = text == &field->text ? text->at : text->at + text->size;
    uint32_t flags = text == &field->text ? SPECIAL | MAY_MATCH | MAY_MATCH_FIRST : SPECIAL;
    for (const uint32_t *edge = first; edge < last; edge += 2) {
        size_t start = edge[0], end = edge[1];
        uint32_t token = token_of(cache, (Span){cache->lower.at + start, end - start});
        *EXTEND(field->tokens, 1) = token;
        *EXTEND(field->places, 1) = (Place){start, end};
        if (!(token & flags)) continue;
        if (!(token & SPECIAL)) {
            int is_first = !start || separates_chunks(text->at[start - 1]);
            if (text->at + start < matched_to || !(is_first || token & MAY_MATCH)) continue;
        }
        Span chunk = chunk_around(text, start, end);
        if (text->at + start >= matched_to) {
            take_matches(cache, field, chunk);
            matched_to = chunk.at + chunk.size;
        }
        if (token & SPECIAL) { /* Python's words replace all those of the chunk. */
            size_t chunk_start = chunk.at - text->at, *size = &field->tokens.size;
            while (*size && field->places.at[*size - 1].start >= chunk_start) --*size;
            while (edge + 2 < last && edge[2] < chunk_start + chunk.size) edge += 2;
            take_words(cache, field, chunk);
        }
    }
}
