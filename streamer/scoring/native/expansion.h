/* Rewriting a document's short forms, as `Expander.expand` does. */

static int has_certain_match(const Cache *cache) {
    for (const Field *field = cache->fields; field < cache->fields + 2; field++)
        for (size_t at = 0; at < field->occurrences.size; at++)
            if (cache->matches.at[field->occurrences.at[at].match].certain) return 1;
    return 0;
}

/* Turns rising offsets in bytes into offsets in code points. */
typedef struct {
    const char *text;
    size_t bytes, characters;
} Position;

static size_t advance(Position *position, size_t bytes) {
    size_t characters = position->characters;
    for (size_t at = position->bytes; at < bytes; at++)
        characters += (position->text[at] & 0xC0) != 0x80;
    position->bytes = bytes;
    return position->characters = characters;
}

static void list_expansion(Text *json, int is_title, size_t start, size_t end, Meaning meaning) {
    if (is_title) APPEND_LITERAL(json, ",{\"field\":\"title\",\"start\":");
    else APPEND_LITERAL(json, ",{\"field\":\"text\",\"start\":");
    append_number(json, start);
    APPEND_LITERAL(json, ",\"end\":");
    append_number(json, end);
    append(json, meaning.json);
    if (meaning.thousandths >= 0) append_decimal(json, meaning.thousandths, 1000);
    APPEND_LITERAL(json, "}");
}

/* Writes a field's expanded text, and with `spell` lists the expansions. Returns their count. */
static size_t expand(Cache *cache, Field *field, Object *string, int has_certain, int spell) {
    const char *text = field->text.at;
    Position position = {text, 0, 0};
    size_t count = 0, copied = 0;
    int is_plain = is_ascii((Span){text, field->text.size});
    Text *expanded = &field[2].text;
    expanded->size = 0;
    for (size_t at = 0; at < field->occurrences.size; at++) {
        Occurrence occurrence = field->occurrences.at[at];
        Match match = cache->matches.at[occurrence.match];
        size_t from = occurrence.start, to = occurrence.end;
        size_t start = is_plain ? from : advance(&position, from);
        size_t end = is_plain ? to : advance(&position, to);
        const Text *written = &field->text;
        Meaning meaning = {match.replacement, match.json, -1};
        Object *answer = NULL;
        if (match.fixed && has_certain) {
            /* The chunk alone decides. */
        } else if (match.context && (is_plain || is_ascii(window(written, from, to, REACH)))) {
            if (!choose_meaning(cache, written, from, to, match, has_certain, &meaning))
                continue;
        } else {
            answer = checked(PyObject_CallFunction(cache->resolve, "OnnOi", string, start, end,
                                                   match.match, has_certain));
            if (!length(answer)) {
                Py_DecRef(answer);
                continue;
            }
            meaning = (Meaning){bytes_of(item(answer, 0)), bytes_of(item(answer, 1)), -1};
        }
        append(expanded, (Span){text + copied, from - copied});
        append(expanded, meaning.replacement);
        if (spell) list_expansion(&cache->json, field == cache->fields, start, end, meaning);
        Py_DecRef(answer);
        copied = to, count++;
    }
    append(expanded, (Span){text + copied, field->text.size - copied});
    return count;
}
