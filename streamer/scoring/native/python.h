/* The part of CPython's stable ABI that the kernel calls.
 *
 * It is declared here because Python.h is often missing where there is no compiler. The library
 * is loaded with ctypes.PyDLL, which holds the GIL and raises any exception that a call has set.
 */
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Object Object;
typedef struct {
    void *buf;
    Object *obj;
    ptrdiff_t len, itemsize;
    int readonly, ndim;
    char *format;
    ptrdiff_t *shape, *strides, *suboffsets;
    void *internal;
} Buffer; /* Py_buffer */

Object *PyBytes_FromStringAndSize(const char *, ptrdiff_t);
int PyBytes_AsStringAndSize(Object *, char **, ptrdiff_t *);
Object *PyUnicode_DecodeUTF8(const char *, ptrdiff_t, const char *);
const char *PyUnicode_AsUTF8AndSize(Object *, ptrdiff_t *);
Object *PyUnicode_AsEncodedString(Object *, const char *, const char *);
int PyUnicode_Compare(Object *, Object *);
Object *PyTuple_GetItem(Object *, ptrdiff_t);
ptrdiff_t PyTuple_Size(Object *);
ptrdiff_t PyLong_AsSsize_t(Object *);
double PyFloat_AsDouble(Object *);
Object *PyDict_GetItem(Object *, Object *);
int PyDict_Next(Object *, ptrdiff_t *, Object **, Object **);
int PyDict_SetItem(Object *, Object *, Object *);
int PyList_Append(Object *, Object *);
ptrdiff_t PyList_Size(Object *);
Object *PyList_GetItem(Object *, ptrdiff_t);
Object *PyLong_FromSize_t(size_t);
Object *PyObject_GetItem(Object *, Object *);
Object *PyObject_CallFunction(Object *, const char *, ...);
Object *PyObject_CallFunctionObjArgs(Object *, ...);
Object *Py_BuildValue(const char *, ...);
int PyObject_GetBuffer(Object *, Buffer *, int);
void PyBuffer_Release(Buffer *);
Object *PyErr_NoMemory(void);
void PyErr_Clear(void);
void Py_DecRef(Object *);

/* Bytes that belong to someone else. */
typedef struct {
    const char *at;
    size_t size;
} Span;

/* Each exported function starts with ON_ERROR, and `check` jumps back there once a Python
 * exception is set. An entry joins a table last, so the cache stays good. */
static _Thread_local jmp_buf *on_error;

#define ON_ERROR                       \
    jmp_buf here, *outer = on_error;   \
    if (setjmp(here)) {                \
        on_error = outer;              \
        return 0;                      \
    }                                  \
    on_error = &here
#define RETURN(value) return on_error = outer, (value)

static void check(int succeeded) {
    if (!succeeded) longjmp(*on_error, 1);
}

static Object *checked(Object *result) {
    check(result != NULL);
    return result;
}

/* Calls a function of one argument, and gives up the reference to the argument. */
static Object *ask(Object *function, Object *argument) {
    Object *answer = PyObject_CallFunctionObjArgs(function, checked(argument), NULL);
    Py_DecRef(argument);
    return checked(answer);
}

/* Gives up the reference to the entry. */
static void add_to_list(Object *list, Object *entry) {
    int failed = PyList_Append(list, checked(entry));
    Py_DecRef(entry);
    check(!failed);
}

/* Gives up the reference to the value. */
static void set_entry(Object *dict, size_t number, Object *value) {
    Object *key = PyLong_FromSize_t(number);
    int failed = !key || PyDict_SetItem(dict, key, value);
    Py_DecRef(key), Py_DecRef(value);
    check(!failed);
}

/* The value under a number, or NULL. */
static Object *entry_at(Object *dict, size_t number) {
    Object *key = checked(PyLong_FromSize_t(number)), *value = PyDict_GetItem(dict, key);
    Py_DecRef(key);
    return value;
}

static Object *item(Object *tuple, size_t index) {
    return checked(PyTuple_GetItem(tuple, index));
}

static size_t length(Object *tuple) {
    ptrdiff_t size = PyTuple_Size(tuple);
    check(size >= 0);
    return size;
}

static size_t number_at(Object *tuple, size_t index) {
    ptrdiff_t number = PyLong_AsSsize_t(item(tuple, index));
    check(number >= 0);
    return number;
}

static Span bytes_of(Object *bytes) {
    char *at;
    ptrdiff_t size;
    check(PyBytes_AsStringAndSize(bytes, &at, &size) == 0);
    return (Span){at, size};
}

/* Each item of an array that is kept in a bytes object. */
#define FOR_EACH(Type, each, bytes)                                   \
    for (const Type *each = (const Type *)bytes_of(bytes).at,         \
                    *end = each + bytes_of(bytes).size / sizeof(Type); each < end; each++)

/* The memory of a two-dimensional, contiguous numpy array that the caller keeps alive. */
static void *rows_of(Object *array, size_t *columns) {
    enum { WRITABLE = 1, WITH_SHAPE = 8 };
    Buffer view;
    check(PyObject_GetBuffer(array, &view, WRITABLE | WITH_SHAPE) == 0);
    void *memory = view.buf;
    *columns = view.shape[1];
    PyBuffer_Release(&view);
    return memory;
}

/* A text may hold half of a surrogate pair, which strict UTF-8 refuses. */
static Object *new_string(Span text) {
    return checked(PyUnicode_DecodeUTF8(text.at, text.size, "surrogatepass"));
}
