/* Word evidence, as scoring/evidence.py defines it.
 *
 * A document's words and pairs are counted, and an inverted index adds each one's weights to the
 * sums of the profiles that have it. Weights and counts are whole numbers of thousandths, so a sum
 * is exact in any order. The cache numbers the terms that any profile weighs, so an index is built
 * from those numbers alone, and a profile that stays the same is not read again.
 */

#define UNIT 1000            /* As in compiled_profile.py. */
#define MAX_UNITS 1e6        /* `MAX_WEIGHT` in thousandths. */
#define WORDS_IN_MATCH 3     /* As in scoring/evidence.py. */
#define LENGTH_PRIOR 10      /* As in values/evidence.py. */
#define A_WORD 0x3FFFFFFFu   /* In a key, in place of a pair's second stem. */
#define A_NEGATED_WORD (A_WORD - 1)
#define NEGATED "negated:"
#define DENSE_SHARE 4        /* A term of a quarter of the profiles has a weight for them all. */

/* In a profile's own list, `number` is a term. In an index, it is a column. */
typedef struct {
    uint32_t number;
    float weight;
} Posting;

typedef struct {
    uint32_t first, count; /* A count of `columns` means that `first` is a row of `dense`. */
} Postings;

typedef struct {
    size_t terms, columns;
    Postings *of_term;
    Posting *sparse;
    float *dense;
} Index;

static inline uint64_t key_of_stems(uint32_t first, uint32_t second) {
    return UINT64_C(1) << 62 | (uint64_t)first << 30 | second;
}

static uint64_t key_of_term(Cache *cache, Span term) {
    size_t prefix = sizeof NEGATED - 1;
    if (term.size > prefix && !memcmp(term.at, NEGATED, prefix)) {
        cache->weighs_negated = 1;
        Span stem = {term.at + prefix, term.size - prefix};
        return key_of_stems(stem_number(cache, stem), A_NEGATED_WORD);
    }
    const char *space = memchr(term.at, ' ', term.size), *end = term.at + term.size;
    uint32_t first = stem_number(cache, (Span){term.at, (space ? space : end) - term.at});
    return key_of_stems(first, space ? stem_number(cache, (Span){space + 1, end - space - 1})
                                     : A_WORD);
}

static Posting number_term(Cache *cache, Object *term, Object *weight) {
    ptrdiff_t size;
    const char *at = PyUnicode_AsUTF8AndSize(term, &size);
    check(at != NULL);
    uint64_t key = key_of_term(cache, (Span){at, size});
    uint32_t number = find_tag(&cache->weighed, key, (Span){0});
    if (number == ABSENT) {
        number = PyList_Size(cache->weighed_terms);
        check(!PyList_Append(cache->weighed_terms, term));
        insert_tag(&cache->weighed, key, (Span){0}, number);
    }
    double units = rint(PyFloat_AsDouble(weight) * UNIT);
    return (Posting){number, fmax(fmin(units, MAX_UNITS), -MAX_UNITS)};
}

static const Posting *postings_of(Object *profile, const Posting **end) {
    Span bytes = bytes_of(item(profile, 1));
    *end = (const Posting *)(bytes.at + bytes.size);
    return (const Posting *)bytes.at;
}

/* A counting sort of every profile's postings by term. */
static void fill_index(Index *index, Object *profiles) {
    const Posting *end;
    size_t sparse = 0, dense = 0, columns = index->columns;
    index->of_term = allocated(calloc(index->terms + 1, sizeof(Postings)));
    for (size_t at = 0; at < length(profiles); at++)
        for (const Posting *each = postings_of(item(profiles, at), &end); each < end; each++)
            index->of_term[each->number].count++;
    for (Postings *term = index->of_term; term < index->of_term + index->terms; term++) {
        if (term->count * DENSE_SHARE >= columns) *term = (Postings){dense++, columns};
        else term->first = sparse, sparse += term->count, term->count = 0;
    }
    index->sparse = allocated(calloc(sparse + 1, sizeof(Posting)));
    index->dense = allocated(calloc(dense * columns + 1, sizeof(float)));
    for (size_t at = 0; at < length(profiles); at++) {
        uint32_t column = number_at(item(profiles, at), 0);
        for (const Posting *each = postings_of(item(profiles, at), &end); each < end; each++) {
            Postings *term = &index->of_term[each->number];
            if (term->count == columns) index->dense[term->first * columns + column] = each->weight;
            else index->sparse[term->first + term->count++] = (Posting){column, each->weight};
        }
    }
}

/* Gives the entry of a key, which is new unless the document already holds it. */
static inline Counted *entry_of(Cache *cache, uint64_t key, int shift) {
    uint32_t *slots = cache->count_slots.at;
    size_t mask = cache->count_slots.size - 1;
    size_t at = mix(key ^ cache->stems.seed, SCATTER) >> shift;
    for (; slots[at]; at = (at + 1) & mask)
        if (cache->counted.at[slots[at] - 1].key == key) return &cache->counted.at[slots[at] - 1];
    cache->counted.at[cache->counted.size] = (Counted){key};
    slots[at] = ++cache->counted.size;
    return &cache->counted.at[cache->counted.size - 1];
}

/* Reads one form of the document. A term's count is the greater of those in the two forms. */
static void count_terms(Cache *cache) {
    size_t earlier = cache->counted.size;
    size_t most = 0;
    for (Field *field = cache->fields; field < cache->fields + 2; field++) {
        if (cache->weighs_negated) find_negated(cache, field);
        most += 2 * field->tokens.size + field->negated_count;
    }
    int shift = __builtin_clzll(4 * (earlier + most) + 1);
    size_t slots = (size_t)1 << (64 - shift);
    cache->count_slots.size = 0;
    memset(EXTEND(cache->count_slots, slots), 0, slots * sizeof(uint32_t));
    (void)EXTEND(cache->counted, most);
    cache->counted.size = 0;
    for (size_t at = 0; at < earlier; at++) {
        Counted old = cache->counted.at[at];
        entry_of(cache, old.key, shift)->earlier_count = old.count;
    }
    for (const Field *field = cache->fields; field < cache->fields + 2; field++)
        for (size_t at = 0, before = 0; at < field->tokens.size; at++) {
            uint32_t stem = field->tokens.at[at] >> STEM_SHIFT;
            entry_of(cache, key_of_stems(stem, A_WORD), shift)->count++;
            if (at) entry_of(cache, key_of_stems(before, stem), shift)->count++;
            before = stem;
        }
    size_t words_and_pairs = cache->counted.size;
    for (const Field *field = cache->fields; field < cache->fields + 2; field++)
        for (size_t at = 0; field->negated_count && at < field->tokens.size; at++) {
            uint64_t key = key_of_stems(field->tokens.at[at] >> STEM_SHIFT, A_NEGATED_WORD);
            if (field->roles.at[at] >= IS_NEGATED) entry_of(cache, key, shift)->count++;
        }
    cache->counted_negated += cache->counted.size - words_and_pairs;
}

/* Lists the counted terms that any profile weighs, each with its 1 + ln count in thousandths. */
static void find_weighed(Cache *cache) {
    const Table *table = &cache->weighed;
    const Counted *first = cache->counted.at, *end = first + cache->counted.size;
    for (const Counted *each = first; each < end; each++)
        __builtin_prefetch(&table->slots[home_of(table, each->key)]);
    cache->held_terms.size = 0;
    for (const Counted *each = first; each < end; each++) {
        uint32_t term = find_tag(table, each->key, (Span){0});
        if (term == ABSENT) continue;
        uint32_t count = each->count > each->earlier_count ? each->count : each->earlier_count;
        uint32_t factor = count == 1 ? UNIT : lrint((1 + log(count)) * UNIT);
        *EXTEND(cache->held_terms, 1) = (HeldTerm){term, factor};
    }
}

static inline Postings postings_in(const Index *index, uint32_t term) {
    return index->of_term[term < index->terms ? term : index->terms];
}

/* Four rows at a time, since reading and writing the sums costs more than the products. */
static void add_dense(const Index *index, const HeldRow *rows, size_t count, double *restrict sums) {
    for (const HeldRow *row = rows; row < rows + count; row += 4) {
        const float *restrict a = index->dense + row[0].first, *restrict b = index->dense + row[1].first;
        const float *restrict c = index->dense + row[2].first, *restrict d = index->dense + row[3].first;
        double fa = row[0].factor, fb = row[1].factor, fc = row[2].factor, fd = row[3].factor;
        for (size_t at = 0; at < index->columns; at++)
            sums[at] += fa * a[at] + fb * b[at] + (fc * c[at] + fd * d[at]);
    }
}

/* The terms are sorted into dense and sparse without a branch, while their weights are fetched. */
static void add_weights(Cache *cache, const Index *index, double *restrict sums) {
    if (!index->terms) return;
    size_t size = cache->held_terms.size, dense_count = 0, sparse_count = 0;
    cache->held_rows.size = 0;
    HeldRow *dense = EXTEND(cache->held_rows, 2 * size + 4), *sparse = dense + size + 4;
    for (const HeldTerm *held = cache->held_terms.at; held < cache->held_terms.at + size; held++) {
        Postings term = postings_in(index, held->term);
        size_t is_dense = term.count == index->columns;
        dense[dense_count] = (HeldRow){term.first * index->columns, 0, held->factor};
        sparse[sparse_count] = (HeldRow){term.first, term.count, held->factor};
        __builtin_prefetch(is_dense ? (void *)(index->dense + term.first * index->columns)
                                    : (void *)(index->sparse + term.first));
        dense_count += is_dense, sparse_count += !is_dense & (term.count > 0);
    }
    memset(dense + dense_count, 0, 4 * sizeof(HeldRow));
    add_dense(index, dense, dense_count, sums);
    for (const HeldRow *row = sparse; row < sparse + sparse_count; row++) {
        const Posting *each = index->sparse + row->first;
        double factor = row->factor;
        for (const Posting *last = each + row->count; each < last; each++)
            sums[each->number] += factor * each->weight;
    }
}

static double weight_of(const Index *index, uint32_t number, size_t column) {
    Postings term = postings_in(index, number);
    if (term.count == index->columns) return index->dense[term.first * index->columns + column];
    const Posting *each = index->sparse + term.first, *last = each + term.count;
    while (each < last && each->number < column) each++;
    return each < last && each->number == column ? each->weight : 0;
}

/* The document's terms that speak most for a profile, as JSON. Of equal ones, the first. */
static Object *strongest_words(Cache *cache, const Index *const indexes[2], size_t column,
                               Object *word_json, double divisor) {
    struct { double weight; uint32_t term; } best[WORDS_IN_MATCH + 1] = {0};
    for (size_t at = 0; at < cache->held_terms.size; at++) {
        HeldTerm held = cache->held_terms.at[at];
        double weight = held.factor * (weight_of(indexes[0], held.term, column) +
                                       weight_of(indexes[1], held.term, column));
        size_t place = WORDS_IN_MATCH;
        for (; place && weight > best[place - 1].weight; place--) best[place] = best[place - 1];
        best[place].weight = weight, best[place].term = held.term;
    }
    Text *json = &cache->key;
    json->size = 0;
    for (size_t at = 0; at < WORDS_IN_MATCH && rint(best[at].weight / divisor) > 0; at++) {
        Object *term = checked(PyList_GetItem(cache->weighed_terms, best[at].term));
        Object *head = checked(PyObject_GetItem(word_json, term));
        if (at) APPEND_LITERAL(json, ",");
        append(json, bytes_of(head));
        Py_DecRef(head);
        append_decimal(json, lrint(best[at].weight / divisor), UNIT);
        APPEND_LITERAL(json, "}");
    }
    return checked(new_bytes(json));
}
