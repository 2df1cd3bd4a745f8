#include "runtime/checks/open-dumps.h"

#include "dwarf/model-build.h"

struct open_dump {
    /* Another module may get its address, but not before this kernel of it is unloaded. */
    const struct module *module;
    uint64_t kernel_id;
    struct model_folder folder;
};

static void close_dump(struct open_dump **dump)
{
    if (*dump)
        model_folder_deinit(&(*dump)->folder);
    free(*dump);
    *dump = NULL;
}

/* NULL if memory ran out. */
static struct model_folder *open_folder(struct open_dumps *dumps,
                                        const struct loaded_kernel *kernel)
{
    size_t index = 0;
    while (index < OPEN_DUMPS_LIMIT - 1 &&
           !(dumps->all[index] && dumps->all[index]->module == kernel->module))
        index++;
    struct open_dump *dump = dumps->all[index];
    if (!dump || dump->module != kernel->module) {
        close_dump(&dumps->all[index]);
        if ((dump = malloc(sizeof *dump)))
            *dump = (struct open_dump){kernel->module, .kernel_id = kernel->id};
    }
    for (; index > 0; index--)
        dumps->all[index] = dumps->all[index - 1];
    dumps->all[0] = dump;
    return dump ? &dump->folder : NULL;
}

struct model *open_dumps_load_model(struct open_dumps *dumps, const struct loaded_kernel *kernel,
                                    struct error *error)
{
    struct model_folder *folder = open_folder(dumps, kernel);
    if (!folder) {
        error_no_memory(error);
        return NULL;
    }
    return model_load_in(folder, kernel->dump_folder, kernel->name, kernel->code, kernel->code_size,
                         error);
}

const struct dump_tree *open_dumps_latest_tree(const struct open_dumps *dumps)
{
    return dumps->all[0] ? dumps->all[0]->folder.tree : NULL;
}

void open_dumps_forget_kernel(struct open_dumps *dumps, uint64_t kernel_id)
{
    for (size_t i = 0; i < OPEN_DUMPS_LIMIT; i++)
        if (dumps->all[i] && dumps->all[i]->kernel_id == kernel_id)
            close_dump(&dumps->all[i]);
}

void open_dumps_deinit(struct open_dumps *dumps)
{
    for (size_t i = 0; i < OPEN_DUMPS_LIMIT; i++)
        close_dump(&dumps->all[i]);
}
