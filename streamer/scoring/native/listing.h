/* The `labels`, `scores` and `matches` of a score message as JSON, as `PythonKernel` lists them. */

#define SCORE_UNIT 10000 /* `DECIMALS` in compiled_model.py. */

enum { NAME, MATCH_HEAD, RULES, HAS_EVIDENCE }; /* The fields of a `Listed`. */
enum { LISTED, FIRST_BYTES };                   /* Those of `Columns`. */

static int ascending(const void *one, const void *other) {
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

/* An entry holds 1 - score above its column, so that the best sorts first, and ties by column. */
static void choose_listed(Cache *cache, const double *scores, const char *matched, size_t columns,
                          double floor) {
    cache->listed.size = 0;
    for (size_t column = 0; column < columns; column++)
        if ((scores[column] >= floor) | matched[column]) {
            uint64_t shortfall = lrint((1 - scores[column]) * SCORE_UNIT);
            *EXTEND(cache->listed, 1) = shortfall << 32 | column;
        }
    if (cache->listed.size > 1)
        qsort(cache->listed.at, cache->listed.size, sizeof(uint64_t), ascending);
}

static void start_item(Text *json, Object *profile, size_t field) {
    if (json->size > 1) APPEND_LITERAL(json, ",");
    append(json, bytes_of(item(profile, field)));
}

static void append_fired(Text *json, Object *profile, const unsigned char *fired) {
    Object *rules = item(profile, RULES);
    size_t count = length(rules), before = json->size;
    for (size_t byte = 0; 8 * byte < count; byte++)
        for (unsigned bits = fired[byte]; bits; bits &= bits - 1) {
            if (json->size > before) APPEND_LITERAL(json, ",");
            append(json, bytes_of(item(rules, 8 * byte + __builtin_ctz(bits))));
        }
}

static void append_evidence(Text *json, double units, Object *words) {
    APPEND_LITERAL(json, ",\"evidence\":{\"weight\":");
    append_decimal(json, lrint(units), UNIT);
    APPEND_LITERAL(json, ",\"words\":[");
    if (words) append(json, bytes_of(words));
    APPEND_LITERAL(json, "]}");
}

/* One document's three parts, as a tuple of bytes. `first_cell` is its row's place in `words`. */
static Object *list_document(Cache *cache, Object *profiles, const char *matched,
                             const unsigned char *fired, const double *evidence, Object *words,
                             size_t first_cell) {
    Text *labels = &cache->lower, *scores = &cache->key, *matches = &cache->json;
    labels->size = scores->size = matches->size = 0;
    APPEND_LITERAL(labels, "["), APPEND_LITERAL(scores, "{"), APPEND_LITERAL(matches, "[");
    for (size_t at = 0; at < cache->listed.size; at++) {
        uint32_t column = cache->listed.at[at];
        Object *profile = item(item(profiles, LISTED), column);
        start_item(scores, profile, NAME);
        APPEND_LITERAL(scores, ":");
        append_decimal(scores, SCORE_UNIT - (cache->listed.at[at] >> 32), SCORE_UNIT);
        if (!matched[column]) continue;
        start_item(labels, profile, NAME);
        start_item(matches, profile, MATCH_HEAD);
        append_fired(matches, profile, fired + number_at(item(profiles, FIRST_BYTES), column));
        APPEND_LITERAL(matches, "]");
        if (number_at(profile, HAS_EVIDENCE))
            append_evidence(matches, evidence[column], entry_at(words, first_cell + column));
        APPEND_LITERAL(matches, "}");
    }
    APPEND_LITERAL(labels, "]"), APPEND_LITERAL(scores, "}"), APPEND_LITERAL(matches, "]");
    return Py_BuildValue("(NNN)", new_bytes(labels), new_bytes(scores), new_bytes(matches));
}
