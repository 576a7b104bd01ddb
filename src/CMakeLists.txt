# The core: everything beneath the front ends.
set(layers base os boot memory datatype host transport engine p2p comm coll world rma io diagnose
    check)
list(TRANSFORM layers APPEND /*.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layers})
add_library(sluice_core STATIC ${sources})
# The checker must not sway what is inlined into the short paths, nor lie among them.
list(FILTER sources INCLUDE REGEX /src/check/[^/]*$)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-lto)

# Linked in statically: every shared library adds to each rank's start-up time.
find_library(INIH_LIBRARY NAMES libinih.a inih REQUIRED)
find_library(SODIUM_LIBRARY NAMES libsodium.a sodium REQUIRED)
target_link_libraries(sluice_core PUBLIC ${INIH_LIBRARY} ${SODIUM_LIBRARY} Threads::Threads m
                      ${CMAKE_DL_LIBS})
target_link_options(sluice_core INTERFACE LINKER:--exclude-libs,libinih.a:libsodium.a)
# For the libraries' unwinder. The inspector needs libstdc++, and with it the shared one.
target_link_options(sluice_core INTERFACE
                    $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:-static-libgcc>)

optional_core_part(PMIX pmix boot/pmi/pmix_store
                   "srun --mpi=pmix and Open MPI's mpirun cannot start Sluice's programs")
optional_core_part(VERBS libibverbs>=1.11 transport/verbs/rdma
                   "there is no verbs transport")
configure_file(transport/verbs/devices.ini ${PROJECT_BINARY_DIR}/share/sluice/devices.ini COPYONLY)
install(FILES transport/verbs/devices.ini DESTINATION share/sluice)
optional_core_part(FABRIC libfabric>=1.9 transport/fabric "there is no libfabric transport")
optional_core_part(UCX ucx>=1.12 transport/ucx "there is no UCX transport")
