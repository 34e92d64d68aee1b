/* From text to tokens, through a cache of words and of chunks (the pieces between spaces).
 *
 * This file reads only plain ASCII: a word is a run of letters and digits, in lower case. A chunk
 * goes to Python, once, if it holds other scripts, symbols, a long word or one that fits a pattern.
 */

/* A token is its stem's number, then three flags, then four bits for its count of digits. */
#define STEM_SHIFT 7
#define SPECIAL 64u         /* Python must split its chunk into words. */
#define MAY_MATCH_FIRST 32u /* As the first thing in a chunk, it may start a short form. */
#define MAY_MATCH 16u
#define DIGITS_MASK 15u

/* In `lower`: a byte beyond ASCII, or one of `SYMBOLS` in text/words.py after a letter. */
#define NOT_PLAIN 0xA0

static uint32_t add_word(Cache *cache, Span word) {
    fetch(&cache->stems, tag_of(word)); /* Half of all words are their own stems. */
    if (word.size > MAX_STEMMED || memchr(word.at, NOT_PLAIN, word.size)) return SPECIAL;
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
    } else if (cache->stems_english) {
        Word stemmed;
        token |= stem_number(cache, stem_english(&stemmed, word)) << STEM_SHIFT;
    } else {
        Object *stem = ask(cache->stem, new_string(word));
        token |= stem_number(cache, bytes_of(stem)) << STEM_SHIFT;
        Py_DecRef(stem);
    }
    return insert(&cache->words, word, token);
}

/* Moves on to a later character of UTF-8, and gives its offset in bytes. */
static size_t seek(Span text, size_t *bytes, size_t *characters, size_t character) {
    for (; *characters < character; ++*characters)
        do ++*bytes;
        while (*bytes < text.size && (text.at[*bytes] & 0xC0) == 0x80);
    return *bytes;
}

/* Each word takes four numbers in `lists`: its token and its `Place` in the chunk.
 * callbacks.py gives the layout of Python's answers. */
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

static void take_words(Cache *cache, Field *field, Span chunk) {
    uint32_t list = find(&cache->special_chunks, chunk);
    if (list == ABSENT) list = add_special_chunk(cache, chunk);
    const uint32_t *entry = cache->lists.at + list + 1, offset = chunk.at - field->text.at;
    for (uint32_t at = 0; at < cache->lists.at[list]; at++, entry += 4) {
        *EXTEND(field->tokens, 1) = entry[0];
        *EXTEND(field->places, 1) = (Place){offset + entry[1], offset + entry[2], entry[3]};
    }
}

static void take_matches(Cache *cache, Field *field, Span chunk); /* In matches.h. */

static int separates_chunks(char c) { return c == ' ' || c == '\n'; }

static Span chunk_around(const Text *text, size_t start, size_t end) {
    while (start && !separates_chunks(text->at[start - 1])) start--;
    while (end < text->size && !separates_chunks(text->at[end])) end++;
    return (Span){text->at + start, end - start};
}

static inline uint8_t is_letter(uint8_t c) { return (uint8_t)((c | 32) - 'a') < 26; }
static inline uint8_t is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }

static inline unsigned char in_lower(unsigned char c, unsigned char before) {
    unsigned char other = (c > 127) | (((c == '+') | (c == '#') | (c == '&')) & is_letter(before));
    return (-(is_letter(c) | is_digit(c)) & (c | 32)) | (-other & NOT_PLAIN);
}

/* Puts the text in `lower`, with zeros between words, and each word's start and end in `edges`.
 * The edges of 64 bytes are found as bits, with no branch for each byte. */
VECTORISED
static void find_edges(Cache *cache, const Text *text) {
    size_t size = text->size, count = 0;
    const unsigned char *restrict written = (const unsigned char *)text->at;
    char *restrict lower = REFILL(cache->lower, size + 64);
    if (size) lower[0] = in_lower(written[0], ' ');
    for (size_t at = 1; at < size; at++) lower[at] = in_lower(written[at], written[at - 1]);
    memset(lower + size, 0, 64);
    uint32_t *restrict edges = REFILL(cache->edges, size + 2);
    for (uint64_t first = 0, before = 0; first <= size; first += 64) {
        uint64_t in_word = 0;
        for (int at = 0; at < 64; at += 8) { /* The product gathers bit 5, set in any word. */
            uint64_t bits = first_bytes(lower + first + at, 8) >> 5 & UINT64_C(0x0101010101010101);
            in_word |= bits * UINT64_C(0x0102040810204080) >> 56 << at;
        }
        for (uint64_t changes = in_word ^ (in_word << 1 | before); changes; changes &= changes - 1)
            edges[count++] = first + __builtin_ctzll(changes);
        before = in_word >> 63;
    }
    cache->edges.size = count;
}

static inline Span plain_word(const char *lower, const uint32_t *edges, size_t word) {
    return (Span){lower + edges[2 * word], edges[2 * word + 1] - edges[2 * word]};
}

/* Puts each word's token in `plain_tokens`, and lists in `slots` the words with any of `flags`. */
VECTORISED
static void look_up_words(Cache *cache, uint32_t flags) {
    size_t size = cache->edges.size / 2, flagged = 0;
    const uint32_t *edges = cache->edges.at;
    const char *lower = cache->lower.at;
    Tag *restrict tags = REFILL(cache->tags, size);
    uint32_t *restrict tokens = REFILL(cache->plain_tokens, size);
    uint32_t *restrict listed = REFILL(cache->slots, size);
    for (size_t at = 0; at < size; at++)
        fetch(&cache->words, tags[at] = tag_of(plain_word(lower, edges, at)));
    for (size_t at = 0; at < size; at++) {
        uint32_t token = find_tag(&cache->words, tags[at], plain_word(lower, edges, at));
        if (token == ABSENT) token = add_word(cache, plain_word(lower, edges, at));
        tokens[at] = token;
        __builtin_prefetch(&cache->by_stem.at[token >> STEM_SHIFT]);
    }
    for (size_t at = 0; at < size; at++) listed[flagged] = at, flagged += (tokens[at] & flags) != 0;
    cache->slots.size = flagged;
}

static void take_plain_words(const Cache *cache, Field *field, size_t first, size_t end) {
    uint32_t *restrict tokens = EXTEND(field->tokens, end - first);
    Place *restrict places = EXTEND(field->places, end - first);
    memcpy(tokens, cache->plain_tokens.at + first, (end - first) * sizeof *tokens);
    for (const uint32_t *edge = cache->edges.at + 2 * first; first++ < end; edge += 2)
        *places++ = (Place){edge[0], edge[1]};
}

/* Fills a field's tokens from its text and, unless that is an expanded one, its short forms. */
static void tokenise(Cache *cache, Field *field) {
    const Text *text = &field->text;
    int finds_forms = cache->has_glossary && field < cache->fields + 2;
    field->tokens.size = field->places.size = field->occurrences.size = 0;
    field->roles.size = field->negated_count = 0;
    find_edges(cache, text);
    look_up_words(cache, finds_forms ? SPECIAL | MAY_MATCH | MAY_MATCH_FIRST : SPECIAL);
    const uint32_t *edges = cache->edges.at;
    size_t size = cache->plain_tokens.size, taken = 0, matched_to = finds_forms ? 0 : text->size;
    for (size_t at = 0; at < cache->slots.size; at++) {
        size_t word = cache->slots.at[at], start = edges[2 * word];
        uint32_t token = cache->plain_tokens.at[word];
        int is_first = !start || separates_chunks(text->at[start - 1]);
        int may_match = start >= matched_to && (is_first || token & (MAY_MATCH | SPECIAL));
        if (word < taken || !(may_match || token & SPECIAL)) continue;
        Span chunk = chunk_around(text, start, edges[2 * word + 1]);
        size_t chunk_start = chunk.at - text->at, chunk_end = chunk_start + chunk.size;
        if (may_match) take_matches(cache, field, chunk), matched_to = chunk_end;
        if (!(token & SPECIAL)) continue;
        /* Python's words replace all those of the chunk. */
        while (word > taken && edges[2 * word - 2] >= chunk_start) word--;
        take_plain_words(cache, field, taken, word);
        take_words(cache, field, chunk);
        for (taken = word; taken < size && edges[2 * taken] < chunk_end;) taken++;
    }
    take_plain_words(cache, field, taken, size);
}
