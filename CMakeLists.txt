cmake_minimum_required(VERSION 3.20)
project(sluice VERSION 0.2.0 LANGUAGES C)

set(SLUICE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SLUICE_WERROR "Treat warnings as errors" OFF)

# In /usr/local, our libmpi.so.40 and mpirun would come before those of the system's MPI.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE /opt/sluice)
endif()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, or Debug for a quick build" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
# Merging neighbouring fields into one wide load stalls when they have just been stored apart.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g -fno-tree-slp-vectorize -fdata-sections")
set(CMAKE_C_FLAGS_DEBUG "-Og -g")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The short paths cross several files, and count on being inlined across them.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(CMAKE_C_COMPILE_OPTIONS_IPO -flto=auto -fno-fat-lto-objects)
endif()

# The build tree is laid out like an install, so that its tools run in place. Both find their
# parts relative to themselves, so an install can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE SLUICE_VERSION="${PROJECT_VERSION}")
if(NOT SLUICE_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    add_compile_definitions(NDEBUG)
endif()
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wall> $<$<COMPILE_LANGUAGE:C>:-Wextra>)
# ARM would fuse multiplications with additions in some loops and not in others, and then the bits
# of a reduction would depend on how it was cut up.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-ffp-contract=off>)
if(SLUICE_WERROR)
    add_compile_options(-Werror)
    add_link_options(-Werror)
endif()
if(SLUICE_SANITIZE)
    add_compile_options(-fsanitize=${SLUICE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${SLUICE_SANITIZE})
    # GCC warns that ThreadSanitizer ignores fences. Ours order memory between processes.
    add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-tsan>)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/parts.cmake)
include(cmake/settings.cmake)
include_directories(src ${PROJECT_BINARY_DIR}/generated)

add_subdirectory(src)

file(GLOB parts CONFIGURE_DEPENDS src/abi/CMakeLists.txt tools/*/CMakeLists.txt)
if(CMAKE_CROSSCOMPILING)
    list(FILTER parts EXCLUDE REGEX /tools/manual/) # It runs the commands for their --help.
endif()
foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH directory)
    add_subdirectory(${directory})
endforeach()

set(modulefile ${PROJECT_BINARY_DIR}/share/modulefiles/sluice/${PROJECT_VERSION})
configure_file(packaging/modulefile ${modulefile} @ONLY)
install(FILES ${modulefile} DESTINATION share/modulefiles/sluice)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
