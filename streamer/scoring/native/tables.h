/* Growing arrays, and a hash table from bytes to numbers. */
#include <stdlib.h>
#include <string.h>

#define PADDING 16 /* Bytes past the end of an array or a key that may be read. */

/* Such a function is compiled twice, and the processor decides which one runs. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED __attribute__((noinline))
#endif

#define ARRAY(type) \
    struct { type *at; size_t size, capacity; }
/* Adds `count` items to an array, and gives the first of them. Earlier items may move. */
#define EXTEND(array, count)                                                                   \
    ((array).size + (count) >= (array).capacity                                                \
         ? (array).at = grown((array).at, &(array).capacity, (array).size + (count),           \
                              sizeof *(array).at)                                              \
         : 0,                                                                                  \
     (array).size += (count), (array).at + (array).size - (count))
/* Empties an array, and gives room for `count` items. */
#define REFILL(array, count) ((array).size = 0, EXTEND(array, count))
#define ZEROS(array, count) memset(REFILL(array, count), 0, (count) * sizeof *(array).at)
#define BYTES_OF(array) ((array).capacity * sizeof *(array).at)

typedef ARRAY(char) Text;
typedef ARRAY(uint32_t) Numbers;

static void *allocated(void *memory) {
    if (!memory) checked(PyErr_NoMemory());
    return memory;
}

static void *grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t larger = needed + needed / 2 + 16;
    items = allocated(realloc(items, larger * item_size + PADDING));
    *capacity = larger;
    return items;
}

static void append(Text *text, Span more) {
    char *end = EXTEND(*text, more.size);
    if (more.size) memcpy(end, more.at, more.size);
}

static void append_string(Text *text, Object *string) {
    ptrdiff_t size;
    const char *at = PyUnicode_AsUTF8AndSize(string, &size);
    if (at) return append(text, (Span){at, size});
    PyErr_Clear();
    Object *encoded = checked(PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass"));
    append(text, bytes_of(encoded));
    Py_DecRef(encoded);
}

#define APPEND_LITERAL(text, literal) append(text, (Span){literal, sizeof literal - 1})

static void append_number(Text *text, size_t number) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    do *--first = '0' + number % 10;
    while (number /= 10);
    append(text, (Span){first, end - first});
}

/* value / unit, as JSON writes a float: 0.9, -2.925, 1.0. `unit` is a power of ten. */
static void append_decimal(Text *text, long value, long unit) {
    if (value < 0) APPEND_LITERAL(text, "-"), value = -value;
    append_number(text, value / unit);
    APPEND_LITERAL(text, ".");
    do {
        value %= unit, unit /= 10;
        *EXTEND(*text, 1) = '0' + value / unit;
    } while (value % unit);
}

static Object *new_bytes(const Text *text) {
    return PyBytes_FromStringAndSize(text->at, text->size);
}

/* A key of up to 11 bytes is its own tag, with its size in the top byte of `tail`. A longer one has
 * its hash in `head`, and is compared in full. Only an empty slot has a `tail` of 0. */
typedef struct {
    uint64_t head;
    uint32_t tail;  /* In the slot of a long key, plus where its size and bytes are in `keys`. */
    uint32_t value; /* Outside a slot, the tag's hash. */
} Tag;

typedef struct {
    Tag *slots;
    /* A Bloom filter, with a byte for each slot. The processor's cache can hold it. */
    unsigned char *filter;
    size_t mask, count;
    Text keys;
} Table;

#define SCATTER UINT64_C(0x9E3779B97F4A7C15) /* 2^64 over the golden ratio. */
#define ABSENT UINT32_MAX
#define LONG_KEY 0x80000000u

static uint64_t seed; /* Random, so that no text can be written to collide. */

static inline uint64_t mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline Tag make_tag(uint64_t head, uint32_t tail) {
    return (Tag){head, tail, mix(head ^ seed, SCATTER + 2 * (uint64_t)tail)};
}

static inline Tag tag_of_pair(uint32_t first, uint32_t second) {
    return make_tag((uint64_t)first << 32 | second, 1);
}

/* Up to 8 bytes as a little-endian number. */
static inline uint64_t first_bytes(const char *at, ptrdiff_t count) {
    static const char ones[32] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    uint64_t bytes, mask;
    memcpy(&bytes, at, 8), memcpy(&mask, ones + 12 - count, 8);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return __builtin_bswap64(bytes & mask);
#endif
    return bytes & mask;
}

/* The key must be followed by PADDING readable bytes. */
static inline Tag tag_of(Span key) {
    if (key.size < 12)
        return make_tag(first_bytes(key.at, key.size),
                        first_bytes(key.at + 8, key.size - 8) | (key.size + 1) << 24);
    uint64_t hash = key.size;
    for (size_t at = 0, left = key.size; at < key.size; at += 8, left -= 8)
        hash = mix(first_bytes(key.at + at, left < 8 ? left : 8) ^ seed, hash ^ ~seed);
    return make_tag(hash, LONG_KEY);
}

static void open_table(Table *table, size_t slots) {
    table->slots = allocated(calloc(slots, sizeof(Tag) + 1));
    table->filter = (unsigned char *)(table->slots + slots);
    table->mask = slots - 1;
}

static void close_table(Table *table) {
    free(table->slots);
    free(table->keys.at);
}

static size_t table_bytes(const Table *table) {
    return table->mask * sizeof(Tag) + table->keys.capacity;
}

static inline int may_hold(const Table *table, Tag tag) {
    return table->filter[tag.value & table->mask] >> (tag.value >> 29) & 1;
}

/* Starts to load a tag's slot. Waiting for memory is most of the cost of a lookup. */
static inline void fetch(const Table *table, Tag tag) {
    __builtin_prefetch(&table->slots[tag.value & table->mask]);
}

static inline uint32_t find_tag(const Table *table, Tag tag, Span key) {
    for (size_t at = tag.value;; at++) {
        const Tag *slot = &table->slots[at & table->mask];
        if (tag.tail < LONG_KEY) {
            if (!((slot->head ^ tag.head) | (slot->tail ^ tag.tail))) return slot->value;
        } else if (slot->head == tag.head && slot->tail >= LONG_KEY) {
            const char *stored = table->keys.at + (slot->tail - LONG_KEY);
            if (!memcmp(stored, &key.size, sizeof key.size) &&
                !memcmp(stored + sizeof key.size, key.at, key.size))
                return slot->value;
        }
        if (!slot->tail) return ABSENT;
    }
}

static inline uint32_t find(const Table *table, Span key) {
    return find_tag(table, tag_of(key), key);
}

static void place(Table *table, Tag slot) {
    size_t at = make_tag(slot.head, slot.tail < LONG_KEY ? slot.tail : LONG_KEY).value;
    table->filter[at & table->mask] |= 1 << (at >> 29);
    while (table->slots[at & table->mask].tail) at++;
    table->slots[at & table->mask] = slot;
}

/* Adds a key that is absent, and returns its value. A table stays at most half full. */
static uint32_t insert_tag(Table *table, Tag tag, Span key, uint32_t value) {
    if (2 * ++table->count > table->mask) {
        Table old = *table;
        open_table(table, 2 * (old.mask + 1));
        for (size_t at = 0; at <= old.mask; at++)
            if (old.slots[at].tail) place(table, old.slots[at]);
        free(old.slots);
    }
    if (tag.tail == LONG_KEY) {
        tag.tail += table->keys.size;
        append(&table->keys, (Span){(const char *)&key.size, sizeof key.size});
        append(&table->keys, key);
    }
    place(table, (Tag){tag.head, tag.tail, value});
    return value;
}

static uint32_t insert(Table *table, Span key, uint32_t value) {
    return insert_tag(table, tag_of(key), key, value);
}
