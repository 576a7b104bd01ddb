"""Usage: interpose.py MPI_H OUTPUT

Writes a library to preload, which gives every buffer of a program to MPI by its address on the mock
GPU. The program goes on using the host's address of the same bytes, and so runs unchanged.
"""

import re
import sys
from pathlib import Path

BUFFER = re.compile(r"void \*(\w*buf|buffer|(?:origin|result|compare)_addr|base)$")
# These hand the address back, or take the host's memory only.
LEFT_ALONE = re.compile(r"MPI_T_|MPI_Free_mem|_attach|_detach|MPI_Buffer_")

HEAD = """
#include "lab/mock-gpu/mock.h"
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

static bool uses_device;

/* With TEST_GPU_MIXED, odd ranks keep to the host's memory. */
__attribute__((constructor)) static void start(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    int (*init)(unsigned) = dlsym(RTLD_DEFAULT, "cuInit");
    int (*retain)(void **, int) = dlsym(RTLD_DEFAULT, "cuDevicePrimaryCtxRetain");
    int (*choose)(int) = dlsym(RTLD_DEFAULT, "hipSetDevice");
    uses_device = !(getenv("TEST_GPU_MIXED") && rank && atoi(rank) % 2);
    *(bool *)dlsym(RTLD_DEFAULT, "mock_gpu_adopts") = true;
    if (uses_device && (init ? init(0) || retain(&(void *){NULL}, 0) : choose(0))) abort();
}

/* MPI_BOTTOM, MPI_IN_PLACE and the like are small numbers. */
static void *moved(const void *address) {
    bool moves = uses_device && (uintptr_t)address >= 4096;
    return (void *)((uintptr_t)address | (moves ? DEVICE_BIT : 0));
}
"""


def wrapper(name: str, text: str) -> str:
    parameters = text.split(", ")
    if LEFT_ALONE.search(name) or not any(map(BUFFER.search, parameters)):
        return ""
    names = [re.findall(r"\w+", parameter)[-1] for parameter in parameters]
    pairs = zip(names, parameters, strict=True)
    given = [f"moved({n})" if BUFFER.search(p) else n for n, p in pairs]
    return f"EXPORT int {name}({text}) {{ return P{name}({', '.join(given)}); }}\n"


calls = re.findall(r"^int (MPI_\w+)\((.*)\);$", Path(sys.argv[1]).read_text(), re.MULTILINE)
Path(sys.argv[2]).write_text(HEAD + "".join(wrapper(*call) for call in calls))
