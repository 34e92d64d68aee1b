/* Finding a glossary's short forms in a chunk, as `Matcher.matches` does.
 *
 * Python splits a chunk into tokens, once for each shape. In a shape, a run of small letters, of
 * capitals or of digits is cut to two alike, and only a lone `s` stays itself. That is all that the
 * patterns of abbreviations/tokens.py tell apart, so `SUPVR/` and `TWR/` are split as `AA/` is.
 */

/* A shape's list: its first and its last token, each as (start, end, key), then the number of its
 * expandable tokens, then those as (start, end). The key is a stem's number, or OWN_KEY. */
enum { FIRST_TOKEN = 0, LAST_TOKEN = 3, EXPANDABLE = 6 };
#define OWN_KEY ABSENT

static int is_capital(char c) { return c >= 'A' && c <= 'Z'; }
static int is_small(char c) { return c >= 'a' && c <= 'z'; }

static char class_of(char c) {
    return is_small(c) ? 'a' : is_capital(c) ? 'A' : is_digit(c) ? '0' : 0;
}

static uint32_t add_shape(Cache *cache, Span shape) {
    Object *answer = ask(cache->read_shape, new_string(shape)), *spans = item(answer, 2);
    uint32_t list = cache->lists.size;
    for (size_t side = 0; side < 2; side++) {
        Object *token = item(answer, side);
        Span key = bytes_of(item(token, 2));
        for (size_t at = 0; at < 2; at++) *EXTEND(cache->lists, 1) = number_at(token, at);
        *EXTEND(cache->lists, 1) = key.size ? stem_number(cache, key) : OWN_KEY;
    }
    *EXTEND(cache->lists, 1) = length(spans) / 2;
    for (size_t at = 0; at < length(spans); at++) *EXTEND(cache->lists, 1) = number_at(spans, at);
    Py_DecRef(answer);
    return insert(&cache->shapes, shape, list);
}

/* Where `lists` has a chunk's shape. `offsets` then maps its places to the chunk's. */
static uint32_t find_shape(Cache *cache, Span chunk) {
    char *shape = REFILL(cache->shape, chunk.size);
    uint32_t *offsets = REFILL(cache->offsets, chunk.size + 1), size = 0, is_kept = 0;
    for (size_t at = 0; at < chunk.size; at++)
        is_kept |= (chunk.at[at] & 128) | cache->in_forms[chunk.at[at] & 127];
    for (size_t at = 0, end = 1; at < chunk.size; at = end++) {
        char c = chunk.at[at], class = is_kept ? 0 : class_of(c);
        while (class && end < chunk.size && class_of(chunk.at[end]) == class) end++;
        int is_alone = end == at + 1 && (end == chunk.size || !is_letter(chunk.at[end]));
        int stays = !class || (is_alone && (c | 32) == 's' && !(at && is_letter(chunk.at[at - 1])));
        offsets[size] = at, shape[size++] = stays ? c : class;
        if (end > at + 1) offsets[size] = at + 1, shape[size++] = class;
    }
    offsets[size] = chunk.size;
    uint32_t list = find(&cache->shapes, (Span){shape, size});
    return list != ABSENT ? list : add_shape(cache, (Span){shape, size});
}

static Span part_of(const Cache *cache, Span chunk, const uint32_t *span) {
    const uint32_t *offsets = cache->offsets.at;
    return (Span){chunk.at + offsets[span[0]], offsets[span[1]] - offsets[span[0]]};
}

static uint32_t number_of(Cache *cache, Object *string) {
    cache->json.size = 0;
    append_string(&cache->json, string);
    return stem_number(cache, (Span){cache->json.at, cache->json.size});
}

/* Each dict from keys to weights gets a number, under which `key_weights` has its entries. */
static void add_key_lists(Cache *cache, Object *dicts) {
    for (size_t list = 0; list < length(dicts); list++) {
        Object *key, *weight;
        uint32_t number = cache->key_lists++;
        for (ptrdiff_t at = 0; PyDict_Next(item(dicts, list), &at, &key, &weight);) {
            Tag tag = tag_of_pair(number, number_of(cache, key));
            *EXTEND(cache->weights, 1) = PyFloat_AsDouble(weight);
            insert_tag(&cache->key_weights, tag, (Span){0}, cache->weights.size - 1);
        }
    }
}

/* The number of the spelling's match, or 0 if it is no short form. */
static uint32_t add_spelling(Cache *cache, Span spelling) {
    Object *read = ask(cache->read_match, new_string(spelling));
    Py_DecRef(read);
    if (!length(read)) return insert(&cache->spellings, spelling, 0);
    Object *fixed = item(read, 2), *context = item(read, 3);
    Match match = {.certain = number_at(read, 0), .match = item(read, 1),
                   .fixed = length(fixed) > 0, .first_list = cache->key_lists,
                   .context = length(context) ? context : NULL};
    if (match.fixed)
        match.replacement = bytes_of(item(fixed, 0)), match.json = bytes_of(item(fixed, 1));
    if (match.context) add_key_lists(cache, item(context, 1));
    *EXTEND(cache->matches, 1) = match;
    return insert(&cache->spellings, spelling, cache->matches.size - 1);
}

static void take_matches(Cache *cache, Field *field, Span chunk) {
    uint32_t list = find_shape(cache, chunk) + EXPANDABLE;
    for (uint32_t at = 0; at < cache->lists.at[list]; at++) {
        Span spelling = part_of(cache, chunk, cache->lists.at + list + 1 + 2 * at);
        uint32_t match = find(&cache->spellings, spelling), start = spelling.at - field->text.at;
        if (match == ABSENT) match = add_spelling(cache, spelling);
        if (match)
            *EXTEND(field->occurrences, 1) = (Occurrence){start, start + spelling.size, match};
    }
}
