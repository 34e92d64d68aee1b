/* Growing arrays, and a hash table from bytes to numbers. */
#include <stdlib.h>
#include <string.h>

#define PADDING 16 /* Bytes past the end of an array or a key that may be read. */

#define ARRAY(type) \
    struct { type *at; size_t size, capacity; }
/* Adds `count` items to an array, and gives the first of them. Earlier items may move. */
#define EXTEND(array, count)                                                                   \
    ((array).size + (count) >= (array).capacity                                                \
         ? (array).at = grown((array).at, &(array).capacity, (array).size + (count),           \
                              sizeof *(array).at)                                              \
         : 0,                                                                                  \
     (array).size += (count), (array).at + (array).size - (count))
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

/* A key of up to 7 bytes is its own `tag`, with its size in the top byte. A longer one has its
 * hash there, under a top byte of 0xFF, and is compared in full. An empty slot's tag is 0. */
typedef struct {
    uint64_t tag;
    uint32_t key; /* Where a long key's size and bytes are in `keys`. */
    uint32_t value;
} Slot;

typedef struct {
    Slot *slots;
    size_t mask, count;
    uint64_t seed; /* Random, so that no text can be written to collide. */
    Text keys;
} Table;

#define SCATTER UINT64_C(0x9E3779B97F4A7C15) /* 2^64 over the golden ratio. */
#define ABSENT UINT32_MAX
#define LONG_KEY (UINT64_C(0xFF) << 56)

static inline uint64_t mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t first_bytes(const char *at, size_t count) {
    uint64_t bytes;
    memcpy(&bytes, at, 8);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    return count < 8 ? bytes & ((UINT64_C(1) << 8 * count) - 1) : bytes;
}

static inline uint64_t tag_of(const Table *table, Span key) {
    if (key.size < 8) return first_bytes(key.at, key.size) | (uint64_t)(key.size + 1) << 56;
    uint64_t hash = key.size;
    for (size_t at = 0; at < key.size; at += 8)
        hash = mix(first_bytes(key.at + at, key.size - at) ^ table->seed, hash ^ ~table->seed);
    return hash | LONG_KEY;
}

static inline size_t home_of(const Table *table, uint64_t tag) {
    return mix(tag ^ table->seed, SCATTER) & table->mask;
}

static void open_table(Table *table, uint64_t seed, size_t slots) {
    *table = (Table){allocated(calloc(slots, sizeof(Slot))), slots - 1, 0, seed, {0}};
}

static void close_table(Table *table) {
    free(table->slots);
    free(table->keys.at);
}

static size_t table_bytes(const Table *table) {
    return table->mask * sizeof(Slot) + table->keys.capacity;
}

static inline uint32_t find_tag(const Table *table, uint64_t tag, Span key) {
    for (size_t at = home_of(table, tag);; at = (at + 1) & table->mask) {
        const Slot *slot = &table->slots[at];
        if (slot->tag == tag) {
            if (tag < LONG_KEY) return slot->value;
            const char *stored = table->keys.at + slot->key;
            if (!memcmp(stored, &key.size, sizeof key.size) &&
                !memcmp(stored + sizeof key.size, key.at, key.size))
                return slot->value;
        } else if (!slot->tag) {
            return ABSENT;
        }
    }
}

/* The key must be followed by PADDING readable bytes. */
static inline uint32_t find(const Table *table, Span key) {
    return find_tag(table, tag_of(table, key), key);
}

static void place(Table *table, Slot slot) {
    size_t at = home_of(table, slot.tag);
    while (table->slots[at].tag) at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

/* Adds a key that is absent, and returns its value. A table stays at most half full. */
static uint32_t insert_tag(Table *table, uint64_t tag, Span key, uint32_t value) {
    if (2 * ++table->count > table->mask) {
        Slot *old = table->slots;
        size_t slots = table->mask + 1;
        table->slots = allocated(calloc(2 * slots, sizeof(Slot)));
        table->mask = 2 * slots - 1;
        for (size_t at = 0; at < slots; at++)
            if (old[at].tag) place(table, old[at]);
        free(old);
    }
    Slot slot = {tag, table->keys.size, value};
    if (tag >= LONG_KEY) {
        append(&table->keys, (Span){(const char *)&key.size, sizeof key.size});
        append(&table->keys, key);
    }
    place(table, slot);
    return value;
}

static uint32_t insert(Table *table, Span key, uint32_t value) {
    return insert_tag(table, tag_of(table, key), key, value);
}
