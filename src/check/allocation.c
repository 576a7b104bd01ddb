/* Where a variable or a block of the heap ends. An answer is certain, or there is none. */
#include "check/checked.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc's malloc puts two words before a block. The second is its size, with flags. */
enum { HEADER = 2 * sizeof(size_t), PREVIOUS_IN_USE = 1, MAPPED = 2, FLAGS = 7 };

/* Each is a walk over the heap, for data that only looks like a header. */
enum { MOST_FALSE_LEADS = 64 };

static struct {
    bool surveyed;
    struct interval_node *variables;
    uintptr_t heap;
    int false_leads;
    void *(*first_poisoned)(uintptr_t, size_t); /* In a program built with AddressSanitizer. */
} memory;

static void add_variables(const char *image, const ElfW(Shdr) * table, uintptr_t bias) {
    const ElfW(Sym) *symbols = (const void *)(image + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (ELF64_ST_TYPE(symbols[i].st_info) != STT_OBJECT || !symbols[i].st_size) continue;
        struct interval_node *node = must_allocate(1, sizeof *node, "the program's variables");
        int64_t begin = (int64_t)(bias + symbols[i].st_value);
        node->interval = (struct interval){begin, begin + (int64_t)symbols[i].st_size};
        interval_insert(&memory.variables, node);
    }
}

/* The first module is the program. */
static int read_symbols(struct dl_phdr_info *program, size_t size, void *unused) {
    (void)size, (void)unused;
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 1;
    size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    char *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED) return 1;
    const ElfW(Ehdr) *head = (void *)image;
    const ElfW(Shdr) *sections = (void *)(image + head->e_shoff);
    /* Not so where the loader or an emulator was run, with the program as its argument. */
    bool same =
        head->e_phnum == program->dlpi_phnum &&
        !memcmp(image + head->e_phoff, program->dlpi_phdr, head->e_phnum * head->e_phentsize);
    for (int i = 0; same && i < head->e_shnum && (char *)&sections[i + 1] <= image + bytes; i++)
        if (sections[i].sh_type == SHT_SYMTAB)
            add_variables(image, &sections[i], program->dlpi_addr);
    munmap(image, bytes);
    return 1;
}

static void survey(void) {
    memory.surveyed = true;
    memory.first_poisoned = dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned");
    dl_iterate_phdr(read_symbols, NULL);
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[256];
    while (maps && !memory.heap && fgets(line, sizeof line, maps))
        if (strstr(line, " [heap]")) memory.heap = strtoul(line, NULL, 16);
    if (maps) fclose(maps);
}

static size_t variable_room(uintptr_t address) {
    struct interval_node *found[2];
    struct interval byte = {(int64_t)address, (int64_t)address + 1};
    if (intervals_find(memory.variables, byte, found, 2) != 1) return SIZE_MAX;
    return (size_t)(found[0]->interval.end - byte.begin);
}

static size_t chunk_bytes(uintptr_t chunk) {
    return ((const size_t *)chunk)[1] & ~(size_t)FLAGS;
}

/* Only a walk from the start of the heap tells a header from data that looks like one. */
static size_t heap_room(uintptr_t address, size_t wanted, uintptr_t end) {
    uintptr_t chunk = address - HEADER, at = memory.heap;
    size_t bytes = chunk_bytes(chunk), room = bytes - sizeof(size_t);
    if (bytes < 2 * HEADER || bytes % HEADER || room >= wanted || bytes > end - address ||
        !(((const size_t *)(chunk + bytes))[1] & PREVIOUS_IN_USE) ||
        memory.false_leads == MOST_FALSE_LEADS)
        return SIZE_MAX;
    while (at < chunk && chunk_bytes(at) - HEADER < end - at) at += chunk_bytes(at);
    memory.false_leads += at != chunk;
    return at == chunk ? room : SIZE_MAX;
}

/* A large block has a mapping to itself, which starts with its header. */
static size_t mapping_room(uintptr_t address, size_t page) {
    size_t header[2];
    struct buffer before = buffer_of((void *)(address - HEADER), HEADER, DATATYPE(BYTE));
    buffer_read(&before, 0, header, HEADER);
    bool is_block = !header[0] && header[1] % page == MAPPED && header[1] >= 32 * page;
    return is_block ? header[1] - MAPPED - HEADER : SIZE_MAX;
}

size_t allocation_shortfall(uintptr_t address, size_t wanted) {
    if (!memory.surveyed) survey();
    if (memory.first_poisoned) {
        uintptr_t end = (uintptr_t)memory.first_poisoned(address, wanted);
        return end ? end - address : SIZE_MAX;
    }
    uintptr_t heap_end = (uintptr_t)sbrk(0);
    size_t page = (size_t)getpagesize();
    if (memory.heap && address > memory.heap && address < heap_end)
        return address % HEADER ? SIZE_MAX : heap_room(address, wanted, heap_end);
    size_t room = variable_room(address);
    return room == SIZE_MAX && address % page == HEADER && address > page && wanted > 32 * page
               ? mapping_room(address, page)
               : room;
}
