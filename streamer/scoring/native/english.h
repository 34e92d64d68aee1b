/* Snowball's English stemmer (Porter2), for words of small ASCII letters.
 *
 * Calling the library's own for each new word takes several times as long. This one is used only
 * beside the release of that library which it is tested equal to: see text/stemming.py.
 */

#define MAX_STEMMED 40 /* As in text/stemming.py. */

typedef struct {
    char before[8], at[MAX_STEMMED + PADDING]; /* Zeros come first, for comparing endings. */
    ptrdiff_t size, regions[3];                /* Where the word, R1 and R2 start. */
} Word;

/* It must lie in its region, and follow one of the letters `after` if any are given. */
typedef struct {
    char text[8], replacement[8], size, region;
    const char *after;
} Suffix;
#define S(text, replacement, ...) {text, replacement, sizeof text - 1, __VA_ARGS__}

/* Of a list, only the first suffix that the word has is tried. Each has two letters or more,
 * and the first has the widest region. */
static const Suffix EXCEPTIONS[] = {
    S("skis", "ski"), S("skies", "sky"), S("idly", "idl"), S("gently", "gentl"), S("ugly", "ugli"),
    S("early", "earli"), S("only", "onli"), S("singly", "singl"), S("sky", "sky"),
    S("news", "news"), S("howe", "howe"), S("atlas", "atlas"), S("cosmos", "cosmos"),
    S("bias", "bias"), S("andes", "andes"), {""}};
static const Suffix STEP_2[] = {
    S("ational", "ate", 1), S("tional", "tion", 1), S("enci", "ence", 1), S("anci", "ance", 1),
    S("abli", "able", 1), S("entli", "ent", 1), S("izer", "ize", 1), S("ization", "ize", 1),
    S("ation", "ate", 1), S("ator", "ate", 1), S("alism", "al", 1), S("aliti", "al", 1),
    S("alli", "al", 1), S("fulness", "ful", 1), S("ousli", "ous", 1), S("ousness", "ous", 1),
    S("iveness", "ive", 1), S("iviti", "ive", 1), S("biliti", "ble", 1), S("bli", "ble", 1),
    S("ogist", "og", 1), S("ogi", "og", 1, "l"), S("fulli", "ful", 1), S("lessli", "less", 1),
    S("li", "", 1, "cdeghkmnrt"), {""}};
static const Suffix STEP_3[] = {
    S("ational", "ate", 1), S("tional", "tion", 1), S("alize", "al", 1), S("icate", "ic", 1),
    S("iciti", "ic", 1), S("ical", "ic", 1), S("ful", "", 1), S("ness", "", 1),
    S("ative", "", 2), {""}};
static const Suffix STEP_4[] = {
    S("al", "", 2), S("ance", "", 2), S("ence", "", 2), S("er", "", 2), S("ic", "", 2),
    S("able", "", 2), S("ible", "", 2), S("ant", "", 2), S("ement", "", 2), S("ment", "", 2),
    S("ent", "", 2), S("ism", "", 2), S("ate", "", 2), S("iti", "", 2), S("ous", "", 2),
    S("ive", "", 2), S("ize", "", 2), S("ion", "", 2, "st"), {""}};
static const Suffix BEFORE_R1[] = {
    S("gener", ""), S("commun", ""), S("arsen", ""), S("past", ""), S("univers", ""),
    S("later", ""), S("emerg", ""), S("organ", ""), S("inter", ""), {""}};

/* A y that is a consonant is written Y. The mask has a bit for each of a, e, i, o, u and y. */
static inline int is_vowel(char c) { return (c >= 'a') & 0x2208222 >> (c & 31); }

static inline int is_at(const char *at, const char *text, size_t size) {
    return first_bytes(at, size) == first_bytes(text, 8);
}

#define ENDS(word, text) \
    is_at((word)->at + (word)->size - (sizeof text - 1), (char[8]){text}, sizeof text - 1)
#define IS(word, text) ((word)->size == sizeof text - 1 && ENDS(word, text))

static int has_vowel(const Word *word, ptrdiff_t end) {
    while (end > 0 && !is_vowel(word->at[end - 1])) end--;
    return end > 0;
}

static int has_short_syllable(const Word *word, ptrdiff_t end) {
    const char *at = word->at + end;
    if (end >= 4 && !memcmp(at - 4, "past", 4)) return 1;
    if (end < 2 || is_vowel(at[-1]) || !is_vowel(at[-2])) return 0;
    return end == 2 || !(is_vowel(at[-3]) || at[-1] == 'w' || at[-1] == 'x' || at[-1] == 'Y');
}

static int replace_suffix(Word *word, const Suffix *suffix, int is_whole) {
    const char *end = word->at + word->size;
    if (word->size - word->regions[(int)suffix->region] < 2) return 0;
    while (suffix->size && !(is_at(end - suffix->size, suffix->text, suffix->size) &&
                             (!is_whole || suffix->size == word->size)))
        suffix++;
    ptrdiff_t start = word->size - suffix->size;
    if (!suffix->size || start < word->regions[(int)suffix->region]) return 0;
    if (suffix->after && !strchr(suffix->after, word->at[start - 1])) return 0;
    memcpy(word->at + start, suffix->replacement, 8);
    word->size = start + strlen(suffix->replacement);
    return 1;
}

static void find_regions(Word *word) {
    uint64_t vowels = 0;
    for (ptrdiff_t at = 0, follows_vowel = 1; at < word->size; at++) {
        if (word->at[at] == 'y' && follows_vowel) word->at[at] = 'Y';
        vowels |= (uint64_t)(follows_vowel = is_vowel(word->at[at])) << at;
    }
    /* A region starts after a consonant that follows a vowel. Bit 60 stands for none. */
    uint64_t starts = (vowels << 1 & ~vowels) << 1, none = UINT64_C(1) << 60;
    word->regions[1] = __builtin_ctzll(starts | none);
    for (const Suffix *prefix = BEFORE_R1; prefix->size; prefix++)
        if (is_at(word->at, prefix->text, prefix->size)) word->regions[1] = prefix->size;
    word->regions[2] = __builtin_ctzll((starts & -(UINT64_C(4) << word->regions[1])) | none);
}

static void remove_plural(Word *word) {
    if (ENDS(word, "sses")) word->size -= 2;
    else if (ENDS(word, "ied") || ENDS(word, "ies")) word->size -= word->size > 4 ? 2 : 1;
    else if (ENDS(word, "s") && !ENDS(word, "us") && !ENDS(word, "ss"))
        word->size -= has_vowel(word, word->size - 2);
}

static int keeps_ing(const Word *word) {
    return IS(word, "inn") || IS(word, "out") || IS(word, "cann") || IS(word, "herr") ||
           IS(word, "earr") || IS(word, "even");
}

static void remove_ed_or_ing(Word *word) {
    char *at = word->at;
    ptrdiff_t size = word->size, ly = ENDS(word, "edly") || ENDS(word, "ingly") ? 2 : 0;
    ptrdiff_t start = size - ly - (ENDS(word, "ing") || ENDS(word, "ingly") ? 3 : 2);
    if (!(ly || ENDS(word, "ed") || ENDS(word, "ing"))) return;
    word->size = start;
    if (at[start] == 'e' && ENDS(word, "e")) {
        int stays = start <= word->regions[1] ||
                    IS(word, "proce") || IS(word, "exce") || IS(word, "succe");
        word->size = stays ? size : start + 1;
    } else if (at[start] == 'i' && !ly && start == 2 && at[1] == 'y' && !is_vowel(at[0])) {
        at[1] = 'i', at[word->size++] = 'e';
    } else if (!has_vowel(word, start) || (at[start] == 'i' && !ly && keeps_ing(word))) {
        word->size = size;
    } else if (start > 1 && at[start - 1] == at[start - 2] && strchr("bdfgmnprt", at[start - 1])) {
        word->size -= !(start == 3 && strchr("aeo", at[0]));
    } else if (ENDS(word, "at") || ENDS(word, "bl") || ENDS(word, "iz") ||
               (start == word->regions[1] && has_short_syllable(word, start))) {
        at[word->size++] = 'e';
    }
}

/* The stem lies in `word`. */
static Span stem_english(Word *word, Span letters) {
    *word = (Word){.size = letters.size};
    char *at = memcpy(word->at, letters.at, letters.size);
    if (word->size < 3 || (word->size < 7 && replace_suffix(word, EXCEPTIONS, 1)))
        return (Span){at, word->size};
    find_regions(word), remove_plural(word), remove_ed_or_ing(word);
    ptrdiff_t last = word->size - 1;
    if (last > 1 && (at[last] | 32) == 'y' && !is_vowel(at[last - 1])) at[last] = 'i';
    replace_suffix(word, STEP_2, 0), replace_suffix(word, STEP_3, 0);
    replace_suffix(word, STEP_4, 0);
    last = word->size - 1;
    if (last >= word->regions[2]) word->size -= ENDS(word, "e") || ENDS(word, "ll");
    else if (last >= word->regions[1])
        word->size -= ENDS(word, "e") && !has_short_syllable(word, last);
    for (ptrdiff_t each = 0; each < MAX_STEMMED; each++) at[each] |= 32;
    return (Span){at, word->size};
}
