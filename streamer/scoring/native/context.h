/* Choosing a short form's meaning from the words on either side, as `Expander.resolve` does.
 *
 * It is the common case, where the text around is ASCII. Python resolves the others.
 */
#include <math.h>

#define REACH 60 /* `_MAX_NEIGHBOUR_DISTANCE` in expander.py. */
#define MAX_NEIGHBOUR_LENGTH 24 /* As in expander.py. */
#define MAX_LOG_ODDS 100.0

typedef struct {
    Span replacement, json; /* The JSON from after the offsets to before the closing brace. */
    long thousandths;       /* The confidence, or -1 if the JSON holds it. */
} Meaning;

static Span window(const Text *text, size_t from, size_t to, size_t margin) {
    from = from > margin ? from - margin : 0;
    to = to + margin < text->size ? to + margin : text->size;
    return (Span){text->at + from, to - from};
}

static int is_ascii(Span text) {
    unsigned char bits = 0;
    for (size_t at = 0; at < text.size; at++) bits |= text.at[at];
    return bits < 128;
}

static int is_space(char c) { return c == ' ' || (c >= 9 && c <= 13) || (c >= 28 && c <= 31); }

static int is_in_capitals(Span text) {
    int capitals = 0, small = 0;
    for (size_t at = 0; at < text.size; at++)
        capitals |= is_capital(text.at[at]), small |= is_small(text.at[at]);
    return capitals && !small;
}

static int starts_a_name(const char *at, const char *text_end) {
    const char *end = text_end - at > 4 ? at + 4 : text_end;
    while (at < end && (*at == '.' || *at == ' ')) at++;
    return end - at >= 2 && is_capital(at[0]) && is_small(at[1]);
}

static Span last_piece(const char *first, const char *end) {
    while (end > first && is_space(end[-1])) end--;
    const char *at = end;
    while (at > first && !is_space(at[-1])) at--;
    return (Span){at, end - at};
}

static Span first_piece(const char *at, const char *last) {
    while (at < last && is_space(*at)) at++;
    const char *end = at;
    while (end < last && !is_space(*end)) end++;
    return (Span){at, end - at};
}

/* The number of the key of a piece's first or last token, as `Expander.end_keys` gives it. */
static uint32_t end_key(Cache *cache, Span piece, int side) {
    if (piece.size > MAX_NEIGHBOUR_LENGTH) return stem_number(cache, (Span){"#", 1});
    uint32_t list = find_shape(cache, piece);
    const uint32_t *token = cache->lists.at + list + side;
    if (token[2] != OWN_KEY) return token[2];
    Span key = padded(cache, part_of(cache, piece, token));
    for (size_t at = 0; at < key.size; at++) cache->key.at[at] |= 32 * is_capital(key.at[at]);
    uint32_t long_form = find(&cache->long_forms, key);
    return long_form != ABSENT ? long_form : find(&cache->stems, key);
}

static double weight_in(const Cache *cache, uint32_t list, uint32_t key) {
    Tag tag = tag_of_pair(list, key);
    if (!may_hold(&cache->key_weights, tag)) return 0;
    uint32_t place = find_tag(&cache->key_weights, tag, (Span){0});
    return place != ABSENT ? cache->weights.at[place] : 0;
}

/* Whether the occurrence is expanded, and how. callbacks.py lays out `context`. */
static int choose_meaning(Cache *cache, const Text *text, size_t from, size_t to, Match match,
                          int has_certain, Meaning *meaning) {
    Object *context = match.context, *biases = item(context, 3);
    if (number_at(context, 0) && starts_a_name(text->at + to, text->at + text->size)) return 0;
    Span around = window(text, from, to, REACH);
    uint32_t before = end_key(cache, last_piece(around.at, text->at + from), LAST_TOKEN);
    Span next = first_piece(text->at + to, around.at + around.size);
    uint32_t after = end_key(cache, next, FIRST_TOKEN);
    uint32_t list = match.first_list;
    if (!has_certain && !weight_in(cache, list, before) && !weight_in(cache, list, after)) return 0;

    size_t chosen = 0;
    double best = 1, total = 1;
    for (size_t at = 0; at < length(biases); at++, list += 2) {
        double log_odds = PyFloat_AsDouble(item(biases, at)) + weight_in(cache, list + 1, before) +
                          weight_in(cache, list + 2, after);
        double odds = exp(log_odds < MAX_LOG_ODDS ? log_odds : MAX_LOG_ODDS);
        total += odds;
        if (odds > best) chosen = at + 1, best = odds;
    }
    Object *spellings = item(item(context, 4), chosen);
    if (!length(spellings)) return 0;
    int in_capitals = to - from == 1 && is_in_capitals(window(text, from, to, 12));
    meaning->replacement = bytes_of(item(spellings, in_capitals));
    meaning->json = bytes_of(item(spellings, 2));
    meaning->thousandths = lrint(PyFloat_AsDouble(item(context, 2)) * (best / total) * 1000);
    return 1;
}
