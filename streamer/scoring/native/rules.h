/* From the terms that a document holds to the rules that fire.
 *
 * Each rule is listed under one term that it needs, so a document costs only the rules that share
 * a term with it.
 */

enum { ADD, KEEP_BEST, COUNT_FEATURE };

typedef struct {
    double weight;
    uint32_t needed, column, bit, action;
    /* Its other conditions, each a term times 2, plus 1 if present. Few have more than one. */
    uint32_t test, first_test, more_tests;
} Rule;

typedef struct {
    size_t terms;
    uint32_t *starts; /* Where each term's rules start. Later terms share the last, empty place. */
    Rule *rules;
    uint32_t *candidates;
    Numbers vector_columns;
} RuleIndex;

/* A rule is given as (action, weight, conditions), and a condition as (term, present). */
static Rule read_rule(TermSet *set, Cache *cache, Object *spec, uint32_t bit) {
    Rule rule = {.weight = PyFloat_AsDouble(item(spec, 1)), .action = number_at(spec, 0),
                 .bit = bit, .first_test = set->tests.size, .needed = ALWAYS,
                 .test = 2 * ALWAYS + 1};
    Object *conditions = item(spec, 2);
    for (size_t at = 0; at < length(conditions); at++) {
        uint32_t term = add_term(set, cache, item(item(conditions, at), 0));
        uint32_t present = number_at(item(conditions, at), 1);
        if (present && rule.needed == ALWAYS) rule.needed = term;
        else if (rule.test == 2 * ALWAYS + 1) rule.test = 2 * term + present;
        else *EXTEND(set->tests, 1) = 2 * term + present, rule.more_tests++;
    }
    return rule;
}

/* A counting sort of every profile's rules by the term that they need. */
static void fill_rules(RuleIndex *index, Object *profiles, Object *columns, Object *first_bytes) {
    uint32_t *starts = index->starts = allocated(calloc(index->terms + 2, sizeof(uint32_t)));
    for (size_t at = 0; at < length(profiles); at++)
        FOR_EACH(Rule, rule, item(profiles, at)) starts[rule->needed]++;
    for (size_t term = 0; term <= index->terms; term++) starts[term + 1] += starts[term];
    index->rules = allocated(malloc((starts[index->terms] + 1) * sizeof(Rule)));
    index->candidates = allocated(malloc((starts[index->terms] + 8) * sizeof(uint32_t)));
    for (size_t at = 0; at < length(profiles); at++) {
        size_t column = number_at(columns, at), first_bit = 8 * number_at(first_bytes, at);
        int has_features = 0;
        FOR_EACH(Rule, rule, item(profiles, at)) {
            Rule *placed = &index->rules[--starts[rule->needed]];
            *placed = *rule, placed->column = column, placed->bit += first_bit;
            has_features |= rule->action == COUNT_FEATURE;
        }
        if (has_features) *EXTEND(index->vector_columns, 1) = column;
    }
}

static inline uint32_t passes(const TermSet *set, uint32_t test) {
    return (set->terms.at[test / 2].stamp == set->stamp) == test % 2;
}

/* Lists the rules whose needed term is held and whose first test passes. Returns their count. */
static size_t find_candidates(const TermSet *set, const RuleIndex *index) {
    uint32_t *restrict candidates = index->candidates;
    size_t count = 0, kept = 0;
    for (size_t at = 0; at < set->held.size; at++) {
        uint32_t term = set->held.at[at] < index->terms ? set->held.at[at] : index->terms;
        uint32_t first = index->starts[term], rules = index->starts[term + 1] - first, rule = 0;
        do { /* Eight at a time, whatever their number, so that the branch is predictable. */
            for (uint32_t next = 0; next < 8; next++)
                candidates[count + rule + next] = first + rule + next;
        } while ((rule += 8) < rules);
        count += rules;
    }
    for (size_t at = 0; at < count; at++) {
        uint32_t rule = candidates[kept] = candidates[at];
        kept += passes(set, index->rules[rule].test);
    }
    return kept;
}

/* Fills in the document's row of each array of a `Firing`. */
static void fire(const TermSet *set, const RuleIndex *index, size_t words, double *totals,
                 double *vectors, unsigned char *fired) {
    for (size_t at = 0, count = find_candidates(set, index); at < count; at++) {
        const Rule *rule = &index->rules[index->candidates[at]];
        uint32_t passed = 0;
        for (; passed < rule->more_tests; passed++)
            if (!passes(set, set->tests.at[rule->first_test + passed])) break;
        if (passed < rule->more_tests) continue;
        if (rule->action == COUNT_FEATURE) {
            vectors[rule->column] += 1;
            continue;
        }
        fired[rule->bit / 8] |= 1 << rule->bit % 8;
        if (rule->action == ADD) totals[rule->column] += rule->weight;
        else if (rule->weight > totals[rule->column]) totals[rule->column] = rule->weight;
    }
    for (size_t at = 0; words && at < index->vector_columns.size; at++)
        vectors[index->vector_columns.at[at]] /= words;
}
