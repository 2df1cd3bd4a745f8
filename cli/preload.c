#include "cli/preload.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "dwarf/model-build.h"

enum {
    THREAD_LIMIT = 4, /* more would only wait for the printing */
    WINDOW = 32,
};

struct slot {
    struct model *model;
    bool is_ready;
};

struct preload {
    const struct dump_tree *tree;
    pthread_t threads[THREAD_LIMIT];
    size_t thread_count;
    struct model_cache cache; /* the caller's */

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t has_changed;
    size_t begun, taken, end;
    struct slot slots[WINDOW]; /* by the kernel's index, modulo WINDOW */
};

/* Call it with the lock held. */
static void load_or_wait(struct preload *preload, struct model_cache *cache)
{
    if (preload->begun >= preload->end || preload->begun == preload->taken + WINDOW) {
        pthread_cond_wait(&preload->has_changed, &preload->lock);
        return;
    }
    size_t index = preload->begun++;
    pthread_mutex_unlock(&preload->lock);
    struct error ignored;
    const struct dump_variant *variant = preload->tree->kernels.items[index];
    struct model *model = variant->offloaded ? NULL : model_load_cached(variant, cache, &ignored);
    pthread_mutex_lock(&preload->lock);
    preload->slots[index % WINDOW] = (struct slot){model, true};
    pthread_cond_broadcast(&preload->has_changed);
}

static void *work(void *context)
{
    struct preload *preload = context;
    SCOPED(model_cache) cache = {0};
    pthread_mutex_lock(&preload->lock);
    while (preload->begun < preload->end)
        load_or_wait(preload, &cache);
    pthread_mutex_unlock(&preload->lock);
    return NULL;
}

struct preload *preload_start(const struct dump_tree *tree)
{
    cpu_set_t cores;
    if (tree->kernels.count < 2 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return NULL;
    struct preload *preload = malloc(sizeof *preload);
    if (!preload)
        return NULL;
    *preload = (struct preload){.tree = tree,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_changed = PTHREAD_COND_INITIALIZER,
                                .end = tree->kernels.count};
    /* The caller loads too while it waits, so a thread that cannot start is no loss. */
    for (int i = 1; i < CPU_COUNT(&cores) && i <= THREAD_LIMIT; i++)
        preload->thread_count +=
            pthread_create(&preload->threads[preload->thread_count], NULL, work, preload) == 0;
    return preload;
}

void preload_stop(struct preload *preload)
{
    if (!preload)
        return;
    pthread_mutex_lock(&preload->lock);
    preload->end = 0;
    pthread_cond_broadcast(&preload->has_changed);
    pthread_mutex_unlock(&preload->lock);
    for (size_t i = 0; i < preload->thread_count; i++)
        pthread_join(preload->threads[i], NULL);
    for (size_t i = 0; i < WINDOW; i++)
        model_destroy(preload->slots[i].model);
    model_cache_deinit(&preload->cache);
    free(preload);
}

struct model *preload_next(struct preload *preload)
{
    if (!preload)
        return NULL;
    pthread_mutex_lock(&preload->lock);
    struct slot *slot = &preload->slots[preload->taken % WINDOW];
    while (!slot->is_ready)
        load_or_wait(preload, &preload->cache);
    struct model *model = slot->model;
    *slot = (struct slot){0};
    preload->taken++;
    pthread_cond_broadcast(&preload->has_changed);
    pthread_mutex_unlock(&preload->lock);
    return model;
}
