/* Word evidence, as scoring/evidence.py defines it.
 *
 * For each of a document's words and pairs, an inverted index adds its weights to the sums of
 * the profiles that have it. Weights and counts are whole numbers of thousandths, so a sum
 * is exact in any order. The cache numbers the terms that any profile weighs, so an index is built
 * from those numbers alone, and a profile that stays the same is not read again.
 */

#define UNIT 1000        /* As in compiled_profile.py. */
#define MAX_UNITS 1e6    /* `MAX_WEIGHT` in thousandths. */
#define WORDS_IN_MATCH 3 /* As in scoring/evidence.py. */
#define LENGTH_PRIOR 10  /* As in values/evidence.py. */
#define ROUNDER 0x1.8p52 /* Adding and subtracting it rounds as `rint` does, with no call. */
#define DENSE_SHARE 8    /* A term of an eighth of the profiles has a weight for them all. */
#define MAX_DENSE 23000  /* Four such weights, each times 1 + ln 2^32, add up within 31 bits. */
#define DENSE UINT32_MAX
#define NEGATED "negated:"

/* In a profile's own list, `number` is a term. In an index, it is a column. */
typedef struct {
    uint32_t number;
    int32_t weight;
} Posting;

typedef struct {
    uint32_t first, count; /* A count of DENSE means that `first` starts a row of `dense`. */
} Postings;

typedef struct {
    size_t terms, columns;
    size_t width; /* Of a row of `dense`, whose last item is the size of its largest weight. */
    Postings *of_term;
    Posting *sparse;
    int16_t *dense;
} Index;

static uint32_t new_term(Cache *cache, Object *term) {
    check(!PyList_Append(cache->weighed_terms, term));
    return PyList_Size(cache->weighed_terms) - 1;
}

static uint32_t number_term(Cache *cache, Object *term) {
    ptrdiff_t size, prefix = sizeof NEGATED - 1;
    const char *at = PyUnicode_AsUTF8AndSize(term, &size), *end = at + size;
    check(at != NULL);
    uint32_t second = A_NEGATED_WORD;
    const char *space = memchr(at, ' ', size);
    if (size > prefix && !memcmp(at, NEGATED, prefix)) {
        cache->weighs_negated = 1, at += prefix;
    } else if (space) {
        second = stem_number(cache, (Span){space + 1, end - space - 1}), end = space;
    } else {
        uint32_t stem = stem_number(cache, (Span){at, size});
        uint32_t *number = &cache->by_stem.at[stem].term;
        return *number ? *number : (*number = new_term(cache, term));
    }
    Tag tag = tag_of_pair(stem_number(cache, (Span){at, end - at}), second);
    uint32_t number = find_tag(&cache->weighed, tag, (Span){0});
    if (number != ABSENT) return number;
    return insert_tag(&cache->weighed, tag, (Span){0}, new_term(cache, term));
}

static int32_t in_units(Object *weight) {
    double units = PyFloat_AsDouble(weight) * UNIT;
    return (fabs(units) < MAX_UNITS ? units : copysign(MAX_UNITS, units)) + ROUNDER - ROUNDER;
}

/* A counting sort of every profile's postings by term. At first, `first` marks large weights. */
static void fill_index(Index *index, Object *profiles, Object *places) {
    size_t sparse = 0, dense = 0, columns = index->columns;
    size_t width = index->width = (columns + 16) / 16 * 16;
    index->of_term = allocated(calloc(index->terms + 1, sizeof(Postings)));
    for (size_t at = 0; at < length(profiles); at++)
        FOR_EACH(Posting, each, item(profiles, at)) {
            Postings *term = &index->of_term[each->number];
            term->count++, term->first |= abs(each->weight) > MAX_DENSE;
        }
    for (Postings *term = index->of_term; term < index->of_term + index->terms; term++) {
        if (!term->first && term->count * DENSE_SHARE >= columns)
            *term = (Postings){dense++ * width, DENSE};
        else term->first = sparse, sparse += term->count, term->count = 0;
    }
    index->sparse = allocated(calloc(sparse + 1, sizeof(Posting)));
    index->dense = allocated(calloc((dense + 1) * width, sizeof(int16_t)));
    for (size_t at = 0; at < length(profiles); at++) {
        uint32_t column = number_at(places, at);
        FOR_EACH(Posting, each, item(profiles, at)) {
            Postings *term = &index->of_term[each->number];
            if (term->count != DENSE) {
                index->sparse[term->first + term->count++] = (Posting){column, each->weight};
                continue;
            }
            int16_t *row = index->dense + term->first;
            row[column] = each->weight;
            if (abs(each->weight) > row[width - 1]) row[width - 1] = abs(each->weight);
        }
    }
}

/* Lists in `held_terms` the counted words and pairs that any profile weighs. */
VECTORISED
static void find_weighed(Cache *cache) {
    size_t words = cache->held_words.size, pairs = cache->pairs.size, size = 0, likely = 0;
    Held *restrict held = REFILL(cache->held_terms, words + pairs);
    Tag *restrict tags = REFILL(cache->tags, pairs);
    uint32_t *restrict places = REFILL(cache->slots, pairs);
    const Table table = cache->weighed;
    const CountedPair *counted = cache->pairs.at;
    for (size_t at = 1; at < pairs; at++)
        places[likely] = at, likely += may_hold(&table, make_tag(counted[at].stems, 1));
    for (size_t at = 0; at < likely; at++)
        fetch(&table, tags[at] = make_tag(counted[places[at]].stems, 1));
    for (const Held *word = cache->held_words.at; word < cache->held_words.at + words; word++) {
        uint32_t term = cache->by_stem.at[word->number].term;
        held[size] = (Held){term, word->count}, size += term != 0;
    }
    for (size_t at = 0; at < likely; at++) {
        uint32_t term = find_tag(&table, tags[at], (Span){0});
        held[size] = (Held){term, greater(counted[places[at]].counts)}, size += term != ABSENT;
    }
    cache->held_terms.size = size;
}

static int16_t factors[64]; /* `new_cache` fills them in. */

/* 1 + ln count, in thousandths. */
static inline int16_t factor_of(uint32_t count) {
    return count < 64 ? factors[count] : lrint((1 + log(count)) * UNIT);
}

static inline const Postings *postings_in(const Index *index, uint32_t term) {
    return &index->of_term[term < index->terms ? term : index->terms];
}

static inline int64_t largest_part(const Index *index, HeldRow row) {
    return row.factor * index->dense[row.first + index->width - 1];
}

/* Four at a time, since reading and writing the sums costs more than the products. */
VECTORISED
static void add_four_rows(const Index *index, const HeldRow *row, int32_t *restrict sums) {
    const int16_t *a = index->dense + row[0].first, *b = index->dense + row[1].first;
    const int16_t *c = index->dense + row[2].first, *d = index->dense + row[3].first;
    int16_t fa = row[0].factor, fb = row[1].factor, fc = row[2].factor, fd = row[3].factor;
    for (size_t at = 0, width = index->width / 16 * 16; at < width; at++)
        sums[at] += fa * a[at] + fb * b[at] + fc * c[at] + fd * d[at];
}

/* Rows are added in 32 bits, for as long as no sum can overflow. */
static void add_dense(Cache *cache, const Index *index, const HeldRow *row, const HeldRow *end,
                      int64_t *restrict sums) {
    while (row < end) {
        int32_t *partial = ZEROS(cache->dense_sums, index->width);
        for (int64_t bound = 0; row < end; row += 4) {
            for (int at = 0; at < 4; at++) bound += largest_part(index, row[at]);
            if (bound > INT32_MAX) break;
            add_four_rows(index, row, partial);
        }
        for (size_t at = 0, columns = index->columns; at < columns; at++) sums[at] += partial[at];
    }
}

/* The terms are sorted into dense and sparse without a branch, and then their weights fetched. */
VECTORISED
static void add_weights(Cache *cache, const Index *given, int64_t *restrict sums) {
    const Index copy = *given, *index = &copy; /* No store can then seem to change it. */
    if (!index->terms) return;
    size_t size = cache->held_terms.size, dense_count = 0, sparse_count = 0;
    const Held *held = cache->held_terms.at;
    HeldRow *restrict dense = REFILL(cache->held_rows, 2 * size + 4), *sparse = dense + size + 4;
    for (size_t at = 0; at < size; at++) __builtin_prefetch(postings_in(index, held[at].number));
    for (size_t at = 0; at < size; at++) {
        Postings term = *postings_in(index, held[at].number);
        HeldRow row = {term.first, term.count, factor_of(held[at].count)};
        dense[dense_count] = sparse[sparse_count] = row;
        dense_count += term.count == DENSE, sparse_count += term.count - 1 < DENSE - 1;
    }
    for (size_t at = 0; at < sparse_count; at++)
        __builtin_prefetch(index->sparse + sparse[at].first);
    memset(dense + dense_count, 0, 4 * sizeof(HeldRow));
    add_dense(cache, given, dense, dense + dense_count, sums);
    for (const HeldRow *row = sparse; row < sparse + sparse_count; row++) {
        const Posting *each = index->sparse + row->first;
        int64_t factor = row->factor;
        for (const Posting *last = each + row->count; each < last; each++)
            sums[each->number] += factor * each->weight;
    }
}

static double weight_of(const Index *index, uint32_t number, size_t column) {
    Postings term = *postings_in(index, number);
    if (term.count == DENSE) return index->dense[term.first + column];
    const Posting *each = index->sparse + term.first, *last = each + term.count;
    while (each < last && each->number < column) each++;
    return each < last && each->number == column ? each->weight : 0;
}

typedef struct {
    double weight;
    uint32_t term;
} Part;

static Object *term_of(const Cache *cache, Part part) {
    return checked(PyList_GetItem(cache->weighed_terms, part.term));
}

static int is_stronger(const Cache *cache, Part one, Part other) {
    if (one.weight != other.weight || !one.weight) return one.weight > other.weight;
    return PyUnicode_Compare(term_of(cache, one), term_of(cache, other)) < 0;
}

/* The document's terms that speak most for a profile, as JSON. Equal ones are in sorted order. */
static Object *strongest_words(Cache *cache, const Index *const indexes[2], size_t column,
                               Object *word_json, double divisor) {
    Part best[WORDS_IN_MATCH + 1] = {0};
    for (size_t at = 0; at < cache->held_terms.size; at++) {
        Held held = cache->held_terms.at[at];
        double weight = weight_of(indexes[0], held.number, column);
        if (indexes[1]->terms) weight += weight_of(indexes[1], held.number, column);
        Part part = {factor_of(held.count) * weight, held.number};
        if (part.weight < best[WORDS_IN_MATCH - 1].weight) continue;
        size_t place = WORDS_IN_MATCH;
        for (; place && is_stronger(cache, part, best[place - 1]); place--)
            best[place] = best[place - 1];
        best[place] = part;
    }
    Text *json = &cache->key;
    json->size = 0;
    for (size_t at = 0; at < WORDS_IN_MATCH && rint(best[at].weight / divisor) > 0; at++) {
        Object *head = checked(PyObject_GetItem(word_json, term_of(cache, best[at])));
        if (at) APPEND_LITERAL(json, ",");
        append(json, bytes_of(head));
        Py_DecRef(head);
        append_decimal(json, lrint(best[at].weight / divisor), UNIT);
        APPEND_LITERAL(json, "}");
    }
    return checked(new_bytes(json));
}
