#include "inject/host/hook.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "inject/host/host.h"

#if defined(__aarch64__)
#define IS_IMPORT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#else
#define IS_IMPORT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#endif

typedef struct object_list {
    ht_buffer names;
    ht_arena arena;
} object_list;

typedef struct hook_set {
    const ht_hook *hooks;
    size_t count;
    bool by_address;
} hook_set;

typedef struct protection_query {
    uintptr_t address;
    int protection; // 0 if no object holds the address
} protection_query;

static uintptr_t page_of(uintptr_t address) {
    return address & ~(uintptr_t)(getpagesize() - 1);
}

static int find_protection(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    protection_query *query = argument;
    bool is_sealed = false;
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_LOAD && query->address >= start && query->address < end)
            query->protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                                (part->p_flags & PF_X ? PROT_EXEC : 0);
        is_sealed |= part->p_type == PT_GNU_RELRO && query->address >= page_of(start) &&
                     query->address < page_of(end);
    }
    if (query->protection && is_sealed)
        query->protection = PROT_READ;
    return query->protection;
}

static bool overwrite(uintptr_t address, uintptr_t value) {
    protection_query query = {.address = address};
    void *page = (void *)page_of(address);
    if (!dl_iterate_phdr(find_protection, &query) ||
        mprotect(page, 1, query.protection | PROT_WRITE))
        return false;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_SEQ_CST);
    mprotect(page, 1, query.protection);
    return true;
}

static uintptr_t dynamic_value(const struct link_map *object, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The linker adds the base to these in place, unless the section is read-only.
static const void *dynamic_table(const struct link_map *object, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

static void hook_table(const struct link_map *object, Elf64_Sxword table, Elf64_Sxword size,
                       const hook_set *set) {
    const Elf64_Rela *relocations = dynamic_table(object, table);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    size_t end = relocations && symbols && names ? dynamic_value(object, size) : 0;
    size_t first = table == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0;
    for (size_t i = first; i < end / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (!IS_IMPORT(ELF64_R_TYPE(relocations[i].r_info)) || symbol->st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(object->l_addr + relocations[i].r_offset);
        for (const ht_hook *hook = set->hooks; hook < set->hooks + set->count; hook++)
            if (set->by_address ? *slot && *slot == *hook->original
                                : !strcmp(names + symbol->st_name, hook->name))
                overwrite((uintptr_t)slot, (uintptr_t)hook->replacement);
    }
}

static int list_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    object_list *list = argument;
    const char *name = ht_arena_strdup(&list->arena, object->dlpi_name);
    if (name)
        ht_buffer_append(&list->names, &name, sizeof name);
    return 0;
}

static void hook_objects(const hook_set *set) {
    object_list list = {0};
    dl_iterate_phdr(list_object, &list);
    const char **names = (const char **)list.names.data;
    for (size_t i = 0; i < list.names.size / sizeof *names; i++) {
        // This waits for an object that another thread is still loading, and keeps it loaded.
        void *handle = dlopen(*names[i] ? names[i] : NULL, RTLD_LAZY | RTLD_NOLOAD);
        struct link_map *object;
        if (handle && !dlinfo(handle, RTLD_DI_LINKMAP, &object) && object->l_ld != _DYNAMIC) {
            hook_table(object, DT_JMPREL, DT_PLTRELSZ, set);
            hook_table(object, DT_RELA, DT_RELASZ, set);
        }
        if (handle)
            dlclose(handle);
    }
    dlerror();
    ht_buffer_free(&list.names);
    ht_arena_free(&list.arena);
}

void ht_hook_imports(const ht_hook *hooks, size_t count) {
    hook_objects(&(hook_set){hooks, count, false});
}

void ht_hook_direct_imports(const ht_hook *hooks, size_t count) {
    hook_objects(&(hook_set){hooks, count, true});
}

// Returns whether it found one more name of the function, and moved it.
static bool move_symbol(void *function, void *replacement) {
    const Elf64_Sym *symbol = NULL;
    Dl_info found;
    if (!dladdr1(function, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        found.dli_saddr != function)
        return false;
    return overwrite((uintptr_t)&symbol->st_value,
                     symbol->st_value + (uintptr_t)replacement - (uintptr_t)function);
}

void ht_hook_exports(void *library, const ht_hook *hooks, size_t count) {
    for (const ht_hook *hook = hooks; hook < hooks + count; hook++) {
        void *function = dlsym(library, hook->name);
        if (hook->original)
            *hook->original = function;
        while (function && move_symbol(function, hook->replacement)) {
        }
    }
    dlerror();
}
