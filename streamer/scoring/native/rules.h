/* From tokens to the terms that a document holds, and from those to the rules that fire.
 *
 * Each rule is listed under one term that it needs, so a document costs only the rules that share
 * a term with it. Terms and links are numbered from 1, and 0 stands for none. Nothing is cleared
 * between documents: an entry counts only if it bears the current `stamp`.
 */

enum { KIND_WORD, KIND_TITLE, KIND_TWICE, KIND_PHRASE, KIND_DIGITS, KIND_ANY, KIND_NEGATED,
       KIND_AFFIRMED, KIND_NEAR, KIND_SEARCH, KIND_OTHER };
enum { ADD, KEEP_BEST, COUNT_FEATURE };
#define ALWAYS 1 /* The term that every document holds, for rules that need none. */

/* Not the type of a size, so the compiler knows that writing one changes no array's size. */
typedef unsigned long long Stamp;

typedef struct {
    Stamp stamp;
    uint32_t first_rule, rules, first_link;
} Term;

typedef struct {
    uint32_t term, next; /* An any-of term of which another term is an alternative. */
} Link;

typedef struct {
    double weight;
    uint32_t needed, column, bit, action;
    /* Its other conditions, each a term times 2, plus 1 if present. Few have more than one. */
    uint32_t test, first_test, more_tests;
} Rule;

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

typedef struct {
    Table term_numbers, phrase_steps; /* A trie: from a node and a stem to the next node. */
    ARRAY(Term) terms;
    ARRAY(Link) links;
    ARRAY(Rule) rules;
    ARRAY(Stem) stems; /* By `tested`. The first stands for those that no rule tests. */
    ARRAY(Search) searches;
    Numbers parts, tests, phrase_terms, held, vector_columns, candidates;
    uint32_t digits[DIGITS_MASK + 1];
    Stamp stamp;
} Model;

static inline Stem *stem_in(const Model *model, const Cache *cache, uint32_t stem) {
    uint32_t tested = cache->by_stem.at[stem].tested;
    return &model->stems.at[tested < model->stems.size ? tested : 0];
}

static Stem *stem_entry(Model *model, Cache *cache, uint32_t stem) {
    uint32_t *tested = &cache->by_stem.at[stem].tested;
    if (!*tested) *tested = ++cache->tested_stems;
    while (model->stems.size <= *tested) *EXTEND(model->stems, 1) = (Stem){0};
    return &model->stems.at[*tested];
}

static uint32_t new_node(Model *model) {
    *EXTEND(model->phrase_terms, 1) = 0;
    return model->phrase_terms.size - 1;
}

static void add_phrase(Model *model, Cache *cache, Object *parts, uint32_t term) {
    uint32_t second = stem_number(cache, bytes_of(item(parts, 1)));
    Stem *first = stem_entry(model, cache, stem_number(cache, bytes_of(item(parts, 0))));
    first->followers |= UINT64_C(1) << second % 64;
    if (!first->phrase) first->phrase = new_node(model);
    uint32_t node = first->phrase;
    for (size_t at = 1; at < length(parts); at++) {
        uint32_t stem = stem_number(cache, bytes_of(item(parts, at)));
        stem_entry(model, cache, stem)->continues_phrase = 1;
        Tag tag = tag_of_pair(node, stem);
        node = find_tag(&model->phrase_steps, tag, (Span){0});
        if (node == ABSENT)
            node = insert_tag(&model->phrase_steps, tag, (Span){0}, new_node(model));
    }
    model->phrase_terms.at[node] = term;
}

/* It is given as (kind, distance, phrases). */
static void add_search(Model *model, Cache *cache, Object *spec, uint32_t term) {
    Search search = {term, number_at(spec, 0), number_at(spec, 1), model->parts.size};
    for (size_t side = 0; side < length(item(spec, 2)); side++) {
        Object *parts = item(item(spec, 2), side);
        search.sizes[side] = length(parts);
        for (size_t at = 0; at < length(parts); at++) {
            Span part = bytes_of(item(parts, at));
            uint32_t stem = stem_number(cache, part);
            stem_entry(model, cache, stem);
            *EXTEND(model->parts, 1) = part.size == 1 && *part.at == '*' ? ANY_WORD : stem;
        }
    }
    *EXTEND(model->searches, 1) = search;
}

/* The number of a term, given as (name, kind, parts). */
static uint32_t add_term(Model *model, Cache *cache, Object *spec) {
    Span name = padded(cache, bytes_of(item(spec, 0)));
    uint32_t term = find(&model->term_numbers, name);
    if (term != ABSENT) return term;
    term = insert(&model->term_numbers, name, model->terms.size);
    *EXTEND(model->terms, 1) = (Term){0};

    size_t kind = number_at(spec, 1);
    Object *parts = item(spec, 2);
    if (kind <= KIND_TWICE) {
        Stem *stem = stem_entry(model, cache, stem_number(cache, bytes_of(item(parts, 0))));
        if (kind == KIND_WORD) stem->word = term;
        else if (kind == KIND_TITLE) stem->title = term;
        else stem->twice = term;
    } else if (kind == KIND_PHRASE) {
        add_phrase(model, cache, parts, term);
    } else if (kind == KIND_DIGITS) {
        model->digits[number_at(parts, 0) & DIGITS_MASK] = term;
    } else if (kind == KIND_SEARCH) {
        add_search(model, cache, parts, term);
    } else if (kind == KIND_ANY) {
        for (size_t at = 0; at < length(parts); at++) {
            uint32_t alternative = add_term(model, cache, item(parts, at));
            *EXTEND(model->links, 1) = (Link){term, model->terms.at[alternative].first_link};
            model->terms.at[alternative].first_link = model->links.size - 1;
        }
    }
    return term;
}

/* A rule is given as (action, weight, conditions), and a condition as (term, present). */
static void add_rule(Model *model, Cache *cache, Object *spec, uint32_t column, uint32_t bit) {
    Rule rule = {.weight = PyFloat_AsDouble(item(spec, 1)), .column = column, .bit = bit,
                 .action = number_at(spec, 0), .first_test = model->tests.size,
                 .needed = ALWAYS, .test = 2 * ALWAYS + 1};
    Object *conditions = item(spec, 2);
    for (size_t at = 0; at < length(conditions); at++) {
        uint32_t term = add_term(model, cache, item(item(conditions, at), 0));
        uint32_t present = number_at(item(conditions, at), 1);
        if (present && rule.needed == ALWAYS) rule.needed = term;
        else if (rule.test == 2 * ALWAYS + 1) rule.test = 2 * term + present;
        else *EXTEND(model->tests, 1) = 2 * term + present, rule.more_tests++;
    }
    model->terms.at[rule.needed].rules++;
    *EXTEND(model->rules, 1) = rule;
    Numbers *listed = &model->vector_columns;
    if (rule.action == COUNT_FEATURE && (!listed->size || listed->at[listed->size - 1] != column))
        *EXTEND(*listed, 1) = column;
}

static int by_needed_term(const void *one, const void *other) {
    return (int)((const Rule *)one)->needed - (int)((const Rule *)other)->needed;
}

static void finish_model(Model *model) {
    if (model->rules.size) qsort(model->rules.at, model->rules.size, sizeof(Rule), by_needed_term);
    for (size_t term = 0, first = 0; term < model->terms.size; term++) {
        model->terms.at[term].first_rule = first;
        first += model->terms.at[term].rules;
    }
    *EXTEND(model->held, model->terms.size) = 0;
    *EXTEND(model->candidates, model->rules.size + 8) = 0;
}

/* `held` has room for every term. Term 0 stands for none, and is held from the start. */
static inline void hold(Model *model, uint32_t term) {
    model->held.at[model->held.size] = term;
    model->held.size += model->terms.at[term].stamp != model->stamp;
    model->terms.at[term].stamp = model->stamp;
}

static void start_document(Model *model) {
    model->terms.at[0].stamp = ++model->stamp;
    model->held.size = 0;
    hold(model, ALWAYS);
}

static void hold_phrases(Model *model, const Cache *cache, uint32_t node, const uint32_t *next,
                         const uint32_t *end) {
    for (; next < end; next++) {
        uint32_t stem = *next >> STEM_SHIFT;
        if (!stem_in(model, cache, stem)->continues_phrase) return;
        node = find_tag(&model->phrase_steps, tag_of_pair(node, stem), (Span){0});
        if (node == ABSENT) return;
        hold(model, model->phrase_terms.at[node]);
    }
}

static void hold_terms(Model *model, const Cache *cache) {
    for (size_t at = 0; at < cache->held_words.size; at++) {
        Held word = cache->held_words.at[at];
        Stem *stem = stem_in(model, cache, word.number);
        stem->stamp = model->stamp;
        hold(model, stem->word), hold(model, stem->twice & -(word.count > 1));
    }
    uint32_t digit_counts = 0;
    for (size_t field = 0; field < cache->field_count; field++) {
        const Numbers *tokens = &cache->fields[field].tokens;
        const uint32_t *end = tokens->at + tokens->size;
        const Stem *before = model->stems.at;
        for (const uint32_t *token = tokens->at; token < end; token++) {
            uint32_t number = *token >> STEM_SHIFT;
            const Stem *stem = stem_in(model, cache, number);
            if (field % 2 == 0) hold(model, stem->title);
            digit_counts |= 1u << (*token & DIGITS_MASK);
            if (before->followers >> number % 64 & stem->continues_phrase)
                hold_phrases(model, cache, before->phrase, token, end);
            before = stem;
        }
    }
    for (digit_counts &= ~1u; digit_counts; digit_counts &= digit_counts - 1)
        hold(model, model->digits[__builtin_ctz(digit_counts)]);
}

static inline uint32_t passes(const Model *model, uint32_t test) {
    return (model->terms.at[test / 2].stamp == model->stamp) == test % 2;
}

/* Lists the rules whose needed term is held and whose first test passes. Returns their count. */
static size_t find_candidates(Model *model) {
    uint32_t *restrict candidates = model->candidates.at;
    size_t count = 0, kept = 0;
    for (size_t at = 0; at < model->held.size; at++) {
        Term term = model->terms.at[model->held.at[at]];
        uint32_t rule = 0;
        do { /* Eight at a time, whatever their number, so that the branch is predictable. */
            for (uint32_t next = 0; next < 8; next++)
                candidates[count + rule + next] = term.first_rule + rule + next;
        } while ((rule += 8) < term.rules);
        count += term.rules;
    }
    for (size_t at = 0; at < count; at++) {
        uint32_t rule = candidates[kept] = candidates[at];
        kept += passes(model, model->rules.at[rule].test);
    }
    return kept;
}

/* Fills in the document's row of each array of a `Firing`. */
static void fire(Model *model, size_t words, double *totals, double *vectors,
                 unsigned char *fired) {
    for (size_t at = 0; model->links.size > 1 && at < model->held.size; at++)
        for (uint32_t link = model->terms.at[model->held.at[at]].first_link; link;
             link = model->links.at[link].next)
            hold(model, model->links.at[link].term);

    for (size_t at = 0, count = find_candidates(model); at < count; at++) {
        const Rule *rule = &model->rules.at[model->candidates.at[at]];
        uint32_t passed = 0;
        for (; passed < rule->more_tests; passed++)
            if (!passes(model, model->tests.at[rule->first_test + passed])) break;
        if (passed < rule->more_tests) continue;
        if (rule->action == COUNT_FEATURE) {
            vectors[rule->column] += 1;
            continue;
        }
        fired[rule->bit / 8] |= 1 << rule->bit % 8;
        if (rule->action == ADD) totals[rule->column] += rule->weight;
        else if (rule->weight > totals[rule->column]) totals[rule->column] = rule->weight;
    }
    for (size_t at = 0; words && at < model->vector_columns.size; at++)
        vectors[model->vector_columns.at[at]] /= words;
}
