/* The scoring kernel: for each document, it tokenises, looks up, expands, fires rules and
 * adds up the word evidence.
 *
 * These are the functions that native/kernel.py calls, one thread at a time for each cache. The
 * headers hold the steps, each built on those before it, and compile as one unit.
 */
#include "python.h"
#include "tables.h"
#include "english.h"
#include "cache.h"
#include "words.h"
#include "matches.h"
#include "context.h"
#include "expansion.h"
#include "negation.h"
#include "counts.h"
#include "terms.h"
#include "searches.h"
#include "rules.h"
#include "evidence.h"
#include "listing.h"

#define EXPORT __attribute__((visibility("default")))

enum { TOTALS, VECTORS, FIRED, EVIDENCE, WORDS }; /* The fields of a `Firing`. */

#define TABLES(cache)                                                                       \
    {&cache->stems, &cache->words, &cache->flags, &cache->special_chunks, &cache->shapes,   \
     &cache->spellings, &cache->long_forms, &cache->key_weights, &cache->weighed, NULL}

/* `glossary` has a dict from words to the flags of their tokens, one from short forms to long ones,
 * and the characters of `in_forms`. */
EXPORT Cache *new_cache(Object *callbacks, Object *glossary, Object *cues, Object *weighed_terms,
                        int has_patterns, int stems_english, size_t most_digits, uint64_t random) {
    ON_ERROR;
    if (!seed) seed = random | 1;
    for (uint32_t count = 1; count < 64; count++) factors[count] = lrint((1 + log(count)) * UNIT);
    Cache *cache = allocated(calloc(1, sizeof(Cache)));
    cache->stem = item(callbacks, 0), cache->read_words = item(callbacks, 1);
    cache->read_shape = item(callbacks, 2), cache->read_match = item(callbacks, 3);
    cache->resolve = item(callbacks, 4), cache->fits_pattern = item(callbacks, 5);
    cache->weighed_terms = weighed_terms, cache->has_patterns = has_patterns;
    cache->stems_english = stems_english, cache->most_digits = most_digits;
    Table *tables[] = TABLES(cache);
    for (Table **table = tables; *table; table++)
        open_table(*table, *table == &cache->stems || *table == &cache->words ? 1 << 16 : 1 << 10);
    ZEROS(cache->lists, 1), ZEROS(cache->matches, 1);
    cache->terms = new_term_set();
    add_cues(cache, cues);
    Object *key, *value;
    for (ptrdiff_t at = 0; PyDict_Next(item(glossary, 0), &at, &key, &value);)
        insert(&cache->flags, padded(cache, bytes_of(key)), PyLong_AsSsize_t(value));
    for (ptrdiff_t at = 0; PyDict_Next(item(glossary, 1), &at, &key, &value);) {
        uint32_t long_form = stem_number(cache, bytes_of(value));
        insert(&cache->long_forms, padded(cache, bytes_of(key)), long_form);
    }
    cache->has_glossary = cache->long_forms.count > 0;
    Span symbols = bytes_of(item(glossary, 2));
    for (size_t at = 0; at < symbols.size; at++) cache->in_forms[symbols.at[at] & 127] = 1;
    RETURN(cache);
}

EXPORT void free_cache(Cache *cache) {
    Table *tables[] = TABLES(cache);
    for (size_t at = 0; tables[at]; at++) close_table(tables[at]);
    for (Field *field = cache->fields; field < cache->fields + 4; field++) {
        free(field->text.at), free(field->tokens.at), free(field->occurrences.at);
        free(field->places.at), free(field->roles.at);
    }
    free_term_set(cache->terms);
    void *memory[] = {
        cache->by_stem.at, cache->lists.at, cache->cues.at, cache->matches.at, cache->weights.at,
        cache->held_words.at, cache->held_terms.at, cache->pairs.at, cache->held_rows.at,
        cache->tags.at, cache->sums.at, cache->dense_sums.at, cache->edges.at,
        cache->plain_tokens.at, cache->slots.at, cache->offsets.at, cache->starts[0].at,
        cache->starts[1].at, cache->lower.at, cache->key.at, cache->shape.at, cache->json.at,
        cache->listed.at, cache};
    for (size_t at = 0; at < sizeof memory / sizeof *memory; at++) free(memory[at]);
}

/* Roughly the memory that the cache holds, with what Python keeps for it. */
EXPORT size_t cache_bytes(const Cache *cache) {
    const Table *tables[] = TABLES(cache);
    size_t bytes = BYTES_OF(cache->lists) + 8 * BYTES_OF(cache->matches) + BYTES_OF(cache->json) +
                   BYTES_OF(cache->by_stem) + 2 * BYTES_OF(cache->edges) + BYTES_OF(cache->tags);
    for (size_t at = 0; tables[at]; at++) bytes += table_bytes(tables[at]);
    /* Terms that no rule tests any more cost time too, and searches most of all. */
    const TermSet *set = cache->terms;
    return bytes + 256 * set->terms.size + 16384 * set->searches.size + BYTES_OF(set->tests);
}

/* A profile's `Rule`s, as bytes. They are good for this cache alone. */
EXPORT Object *number_rules(Cache *cache, Object *rules) {
    ON_ERROR;
    cache->json.size = 0;
    for (size_t at = 0; at < length(rules); at++) {
        Rule rule = read_rule(cache->terms, cache, item(rules, at), at);
        append(&cache->json, (Span){(const char *)&rule, sizeof rule});
    }
    Object *numbered = checked(new_bytes(&cache->json));
    RETURN(numbered);
}

/* Each of the tuples has an item for each profile. */
EXPORT RuleIndex *new_rules(Cache *cache, Object *rules, Object *columns, Object *first_bytes) {
    ON_ERROR;
    RuleIndex *index = allocated(calloc(1, sizeof(RuleIndex)));
    index->terms = cache->terms->terms.size;
    fill_rules(index, rules, columns, first_bytes);
    RETURN(index);
}

EXPORT void free_rules(RuleIndex *index) {
    free(index->starts), free(index->rules), free(index->candidates);
    free(index->vector_columns.at), free(index);
}

/* The `Posting`s of a dict from terms to weights, as bytes. They are good for this cache alone. */
EXPORT Object *number_terms(Cache *cache, Object *weights) {
    ON_ERROR;
    Object *term, *weight;
    cache->json.size = 0;
    for (ptrdiff_t at = 0; PyDict_Next(weights, &at, &term, &weight);) {
        Posting posting = {number_term(cache, term), in_units(weight)};
        append(&cache->json, (Span){(const char *)&posting, sizeof posting});
    }
    Object *postings = checked(new_bytes(&cache->json));
    RETURN(postings);
}

/* The tuples have each profile's postings and its column, in the order of the columns. */
EXPORT Index *new_index(Cache *cache, Object *profiles, Object *places, size_t columns) {
    ON_ERROR;
    Index *index = allocated(calloc(1, sizeof(Index)));
    index->columns = columns;
    for (size_t at = 0; at < length(profiles); at++)
        if (bytes_of(item(profiles, at)).size) index->terms = PyList_Size(cache->weighed_terms);
    fill_index(index, profiles, places);
    RETURN(index);
}

EXPORT void free_index(Index *index) {
    free(index->of_term), free(index->sparse), free(index->dense), free(index);
}

/* Starts to load a text, whose characters mostly follow its header. */
static void fetch_text(const Object *string) {
    for (uintptr_t at = 0; at < 1024; at += 64)
        __builtin_prefetch((void *)((uintptr_t)string + at));
}

static void read_field(Cache *cache, Field *field, Object *string) {
    field->text.size = 0;
    append_string(&field->text, string);
    tokenise(cache, field);
}

/* Adds the row, and the parts of its `Expanded`, to the list. */
static void report(Cache *cache, Object *changed, size_t row, size_t count) {
    const Text *title = &cache->fields[2].text, *text = &cache->fields[3].text;
    cache->json.at[0] = '[';
    APPEND_LITERAL(&cache->json, "]");
    Object *entry = checked(Py_BuildValue(
        "n(NNnN)", row, new_string((Span){title->at, title->size}),
        new_string((Span){text->at, text->size}), count, new_bytes(&cache->json)));
    add_to_list(changed, entry);
}

static size_t expand_document(Cache *cache, Object *documents, size_t row, int spell) {
    if (!cache->fields[0].occurrences.size && !cache->fields[1].occurrences.size) return 0;
    int has_certain = has_certain_match(cache);
    size_t count = cache->json.size = 0;
    for (int field = 0; field < 2; field++)
        count += expand(cache, &cache->fields[field], item(item(documents, field), row),
                        has_certain, spell);
    return count;
}

/* Adds the document's evidence to its row, and names the strongest words of likely matches. */
VECTORISED
static void weigh(Cache *cache, const Index *const indexes[2], Object *naming, Object *words,
                  size_t row, const double *totals, double *evidence) {
    size_t columns = indexes[0]->columns;
    int64_t *sums = ZEROS(cache->sums, columns);
    double divisor = UNIT * sqrt(cache->held_words.size + count_pairs(cache) + LENGTH_PRIOR);
    find_weighed(cache);
    add_weights(cache, indexes[0], sums), add_weights(cache, indexes[1], sums);
    for (size_t column = 0; column < columns; column++)
        evidence[column] += sums[column] / divisor + ROUNDER - ROUNDER;
    if (!length(naming)) return;
    const double *needed = (const double *)bytes_of(item(naming, 0)).at;
    for (size_t column = 0; column < columns; column++)
        if (totals[column] + evidence[column] >= needed[column])
            set_entry(words, row * columns + column,
                      strongest_words(cache, indexes, column, item(item(naming, 1), column),
                                      divisor));
}

/* `documents` has their titles, their texts, and the names of their terms of KIND_OTHER.
 * `naming` is empty, or has each column's `match_units` as bytes and its `word_json`. */
EXPORT int run(Cache *cache, RuleIndex *rules, Index *evidence_index, Index *adjustment_index,
               Object *documents, Object *naming, int spell, Object *changed, Object *firing) {
    ON_ERROR;
    size_t columns, vector_columns, evidence_columns, width;
    double *totals = rows_of(item(firing, TOTALS), &columns);
    double *vectors = rows_of(item(firing, VECTORS), &vector_columns);
    unsigned char *fired = rows_of(item(firing, FIRED), &width);
    double *evidence = rows_of(item(firing, EVIDENCE), &evidence_columns);
    const Index *const indexes[2] = {evidence_index, adjustment_index};
    TermSet *set = cache->terms;
    int weighs = evidence_index->terms || adjustment_index->terms;
    for (size_t row = 0, rows = length(item(documents, 0)); row < rows; row++) {
        Object *others = item(item(documents, 2), row);
        if (row + 1 < rows) fetch_text(item(item(documents, 1), row + 1));
        start_document(set);
        for (size_t at = 0; at < length(others); at++) {
            uint32_t term = find(&set->term_numbers, padded(cache, bytes_of(item(others, at))));
            if (term != ABSENT) hold(set, term);
        }
        for (int field = 0; field < 2; field++)
            read_field(cache, &cache->fields[field], item(item(documents, field), row));
        size_t count = expand_document(cache, documents, row, spell);
        if (count && spell) report(cache, changed, row, count);
        if (count) tokenise(cache, &cache->fields[2]), tokenise(cache, &cache->fields[3]);
        cache->field_count = count ? 4 : 2;

        count_words(cache), hold_terms(set, cache);
        for (Field *title = cache->fields; title < cache->fields + cache->field_count; title += 2)
            hold_searches(set, cache, title, title + 1);
        hold_alternatives(set);
        fire(set, rules, cache->held_words.size, totals + row * columns,
             vectors + row * vector_columns, fired + row * width);
        if (weighs)
            weigh(cache, indexes, naming, item(firing, WORDS), row, totals + row * columns,
                  evidence + row * columns);
    }
    RETURN(1);
}

/* Adds each row's labels, scores and matches to the list. `profiles` is a `Columns`. */
EXPORT int list_scores(Cache *cache, Object *profiles, Object *score_array, Object *matched_array,
                       Object *firing, size_t rows, double floor, Object *listed) {
    ON_ERROR;
    size_t columns, evidence_columns, width;
    const double *scores = rows_of(score_array, &columns);
    const char *matched = rows_of(matched_array, &columns);
    const unsigned char *fired = rows_of(item(firing, FIRED), &width);
    const double *evidence = rows_of(item(firing, EVIDENCE), &evidence_columns);
    for (size_t row = 0; row < rows; row++, scores += columns, matched += columns, fired += width) {
        choose_listed(cache, scores, matched, columns, floor);
        add_to_list(listed, list_document(cache, profiles, matched, fired,
                                          evidence + row * evidence_columns, item(firing, WORDS),
                                          row * columns));
    }
    RETURN(1);
}
