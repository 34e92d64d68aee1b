/* The scoring kernel: for each document, it tokenises, looks up, expands, fires rules and
 * adds up the word evidence.
 *
 * These are the functions that native/kernel.py calls, one thread at a time for each cache. The
 * headers hold the steps, each built on those before it, and compile as one unit.
 */
#include "python.h"
#include "tables.h"
#include "words.h"
#include "context.h"
#include "expansion.h"
#include "negation.h"
#include "rules.h"
#include "searches.h"
#include "evidence.h"
#include "listing.h"

#define EXPORT __attribute__((visibility("default")))
#define ROUNDER 0x1.8p52 /* Adding and subtracting it rounds as `rint` does, with no call. */

enum { TOTALS, VECTORS, FIRED, EVIDENCE, WORDS }; /* The fields of a `Firing`. */

/* `flags` holds pairs of a word and the flags of its token. */
EXPORT Cache *new_cache(Object *callbacks, Object *flags, Object *cues, Object *weighed_terms,
                        int has_patterns, size_t longest_word, size_t most_digits, uint64_t seed) {
    ON_ERROR;
    Cache *cache = allocated(calloc(1, sizeof(Cache)));
    cache->stem = item(callbacks, 0), cache->read_words = item(callbacks, 1);
    cache->read_matches = item(callbacks, 2), cache->end_keys = item(callbacks, 3);
    cache->resolve = item(callbacks, 4), cache->fits_pattern = item(callbacks, 5);
    cache->weighed_terms = weighed_terms, cache->has_patterns = has_patterns;
    cache->longest_word = longest_word, cache->most_digits = most_digits;
    open_table(&cache->stems, seed, 1 << 16);
    open_table(&cache->words, seed, 1 << 16);
    open_table(&cache->special_chunks, seed, 1 << 10);
    open_table(&cache->matching_chunks, seed, 1 << 10);
    open_table(&cache->pieces, seed, 1 << 10);
    open_table(&cache->flags, seed, 1 << 10);
    open_table(&cache->weighed, seed, 1 << 10);
    *EXTEND(cache->lists, 1) = 0;
    add_cues(cache, cues);
    for (size_t at = 0; at < length(flags); at++) {
        Object *pair = item(flags, at);
        insert(&cache->flags, padded(cache, bytes_of(item(pair, 0))), number_at(pair, 1));
    }
    RETURN(cache);
}

EXPORT void free_cache(Cache *cache) {
    Table *tables[] = {&cache->stems, &cache->words, &cache->flags, &cache->pieces,
                       &cache->special_chunks, &cache->matching_chunks, &cache->weighed};
    for (size_t at = 0; at < sizeof tables / sizeof *tables; at++) close_table(tables[at]);
    for (Field *field = cache->fields; field < cache->fields + 2; field++) {
        free(field->text.at), free(field->expanded.at);
        free(field->tokens.at), free(field->occurrences.at);
        free(field->places.at), free(field->roles.at);
    }
    free(cache->lists.at), free(cache->matches.at), free(cache->edges.at), free(cache->listed.at);
    free(cache->piece_keys.at), free(cache->lower.at), free(cache->key.at), free(cache->json.at);
    free(cache->counted.at), free(cache->held_terms.at), free(cache->count_slots.at);
    free(cache->cues.at), free(cache->starts[0].at), free(cache->starts[1].at);
    free(cache->held_rows.at), free(cache->sums.at), free(cache);
}

/* Roughly the memory that the cache holds, with what Python keeps for it. */
EXPORT size_t cache_bytes(const Cache *cache) {
    return table_bytes(&cache->stems) + table_bytes(&cache->words) +
           table_bytes(&cache->special_chunks) + table_bytes(&cache->matching_chunks) +
           8 * table_bytes(&cache->pieces) + BYTES_OF(cache->lists) + 8 * BYTES_OF(cache->matches) +
           2 * BYTES_OF(cache->edges) + BYTES_OF(cache->json) + table_bytes(&cache->weighed) +
           BYTES_OF(cache->counted) + BYTES_OF(cache->count_slots);
}

/* Each profile is given as (column, first bit, rules). The model is good for this cache alone. */
EXPORT Model *new_model(Cache *cache, Object *profiles) {
    ON_ERROR;
    Model *model = allocated(calloc(1, sizeof(Model)));
    open_table(&model->term_numbers, cache->stems.seed, 1 << 10);
    open_table(&model->phrase_steps, cache->stems.seed, 1 << 12);
    while (model->terms.size <= ALWAYS) *EXTEND(model->terms, 1) = (Term){0};
    *EXTEND(model->links, 1) = (Link){0};
    new_node(model);
    for (size_t at = 0; at < length(profiles); at++) {
        Object *profile = item(profiles, at), *rules = item(profile, 2);
        size_t column = number_at(profile, 0), first_bit = number_at(profile, 1);
        for (size_t rule = 0; rule < length(rules); rule++)
            add_rule(model, cache, item(rules, rule), column, first_bit + rule);
    }
    finish_model(model);
    RETURN(model);
}

EXPORT void free_model(Model *model) {
    close_table(&model->term_numbers), close_table(&model->phrase_steps);
    free(model->terms.at), free(model->links.at), free(model->rules.at), free(model->stems.at);
    free(model->word_stamps.at), free(model->tests.at), free(model->phrase_terms.at);
    free(model->held.at), free(model->vector_columns.at), free(model->candidates.at);
    free(model->searches.at), free(model->parts.at), free(model);
}

/* The `Posting`s of a dict from terms to weights, as bytes. They are good for this cache alone. */
EXPORT Object *number_terms(Cache *cache, Object *weights) {
    ON_ERROR;
    Object *term, *weight;
    cache->json.size = 0;
    for (ptrdiff_t at = 0; PyDict_Next(weights, &at, &term, &weight);) {
        Posting posting = number_term(cache, term, weight);
        append(&cache->json, (Span){(const char *)&posting, sizeof posting});
    }
    Object *postings = checked(new_bytes(&cache->json));
    RETURN(postings);
}

/* Each profile is given as (column, postings), in the order of the columns. */
EXPORT Index *new_index(Cache *cache, Object *profiles, size_t columns) {
    ON_ERROR;
    Index *index = allocated(calloc(1, sizeof(Index)));
    index->columns = columns;
    index->terms = length(profiles) ? PyList_Size(cache->weighed_terms) : 0;
    fill_index(index, profiles);
    RETURN(index);
}

EXPORT void free_index(Index *index) {
    free(index->of_term), free(index->sparse), free(index->dense), free(index);
}

static void read_field(Cache *cache, Field *field, Object *string) {
    ptrdiff_t size;
    const char *at = PyUnicode_AsUTF8AndSize(string, &size);
    field->text.size = 0;
    if (at) {
        append(&field->text, (Span){at, size});
    } else {
        PyErr_Clear();
        Object *encoded = checked(PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass"));
        append(&field->text, bytes_of(encoded));
        Py_DecRef(encoded);
    }
    tokenise(cache, field, &field->text);
}

/* Adds the row, and the parts of its `Expanded`, to the list. */
static void report(Cache *cache, Object *changed, size_t row, size_t count) {
    const Text *title = &cache->fields[0].expanded, *text = &cache->fields[1].expanded;
    cache->json.at[0] = '[';
    APPEND_LITERAL(&cache->json, "]");
    Object *entry = checked(Py_BuildValue(
        "n(NNnN)", row, new_string((Span){title->at, title->size}),
        new_string((Span){text->at, text->size}), count, new_bytes(&cache->json)));
    add_to_list(changed, entry);
}

static size_t expand_document(Cache *cache, Object *document, int spell) {
    if (!cache->fields[0].occurrences.size && !cache->fields[1].occurrences.size) return 0;
    int has_certain = has_certain_match(cache);
    size_t count = cache->json.size = 0;
    for (int field = 0; field < 2; field++)
        count += expand(cache, &cache->fields[field], item(document, field), has_certain, spell);
    return count;
}

/* Adds the document's evidence to its row, and names the strongest words of likely matches. */
static void weigh(Cache *cache, const Index *const indexes[2], Object *naming, Object *words,
                  size_t row, const double *totals, double *evidence) {
    size_t columns = indexes[0]->columns;
    cache->sums.size = 0;
    double *sums = memset(EXTEND(cache->sums, columns), 0, columns * sizeof(double));
    find_weighed(cache);
    add_weights(cache, indexes[0], sums), add_weights(cache, indexes[1], sums);
    double divisor = UNIT * sqrt(cache->counted.size - cache->counted_negated + LENGTH_PRIOR);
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

/* Each document is given as (title, text, the names of the terms of KIND_OTHER that it holds).
 * `naming` is empty, or has each column's `match_units` as bytes and its `word_json`. */
EXPORT int run(Cache *cache, Model *model, Index *evidence_index, Index *adjustment_index,
               Object *documents, Object *naming, int spell, Object *changed, Object *firing) {
    ON_ERROR;
    size_t columns, vector_columns, evidence_columns, width;
    double *totals = rows_of(item(firing, TOTALS), &columns);
    double *vectors = rows_of(item(firing, VECTORS), &vector_columns);
    unsigned char *fired = rows_of(item(firing, FIRED), &width);
    double *evidence = rows_of(item(firing, EVIDENCE), &evidence_columns);
    const Index *const indexes[2] = {evidence_index, adjustment_index};
    int weighs = evidence_index->terms || adjustment_index->terms;
    for (size_t row = 0; row < length(documents); row++) {
        Object *document = item(documents, row), *others = item(document, 2);
        start_document(model);
        for (size_t at = 0; at < length(others); at++) {
            uint32_t term = find(&model->term_numbers, padded(cache, bytes_of(item(others, at))));
            if (term != ABSENT) hold(model, term);
        }
        for (int field = 0; field < 2; field++)
            read_field(cache, &cache->fields[field], item(document, field));
        hold_terms(model, cache), hold_searches(model, cache);
        cache->counted.size = cache->counted_negated = 0;
        if (weighs) count_terms(cache);

        size_t count = expand_document(cache, document, spell);
        if (count) {
            for (Field *field = cache->fields; field < cache->fields + 2; field++)
                tokenise(cache, field, &field->expanded);
            hold_terms(model, cache), hold_searches(model, cache);
            if (weighs) count_terms(cache);
            if (spell) report(cache, changed, row, count);
        }
        fire(model, totals + row * columns, vectors + row * vector_columns, fired + row * width);
        if (weighs)
            weigh(cache, indexes, naming, item(firing, WORDS), row, totals + row * columns,
                  evidence + row * columns);
    }
    RETURN(1);
}

/* Adds each row's labels, scores and matches to the list. `profiles` has a `Listed` a column. */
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
