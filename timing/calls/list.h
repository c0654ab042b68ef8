/* A growing array. renode/Core/CallTracker.cs reads these. */
#ifndef TIMING_LIST_H
#define TIMING_LIST_H

#include <stdint.h>
#include <stdlib.h>

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

static inline void *list_grown(void *items, uint32_t count, uint32_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = *capacity ? 2 * *capacity : 8;
    items = realloc(items, *capacity * item_bytes);
    if (!items)
        abort();
    return items;
}

/* Evaluates to the new last item, which is not initialised. */
#define LIST_APPEND(list)                                                                          \
    (*((list).items =                                                                              \
           list_grown((list).items, (list).count, &(list).capacity, sizeof *(list).items),         \
       &(list).items[(list).count++]))

#endif
