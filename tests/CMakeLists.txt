# Finds the tests by their place in this directory; README.md says how to write and run them.
# The target `tests` builds them.
set(SLUICE_TEST_ABIS standard openmpi mpich CACHE STRING "The ABIs to build MPI tests for")
set(SLUICE_PEER_HEADERS ${PROJECT_BINARY_DIR}/peers CACHE PATH "Where to unpack the peers' files")

set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
add_custom_target(tests)
add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE Threads::Threads m)

# Sets `option_KEY` in the caller for each KEY=A,B on the file's "test:" lines.
function(read_test_options file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(STRINGS ${file} lines REGEX "^(/\\*|#|!| \\*) test: ")
    string(REGEX MATCHALL "[a-z]+=[^ ;]+" pairs "${lines}")
    foreach(pair IN LISTS pairs)
        if(NOT pair MATCHES "^(ranks|needs|abis|skip|settings|timeout|alone)=(.*)")
            message(FATAL_ERROR "${file}: unknown test option ${pair}")
        endif()
        string(REPLACE "," ";" values ${CMAKE_MATCH_2})
        set(option_${CMAKE_MATCH_1} ${values} PARENT_SCOPE)
    endforeach()
endfunction()

# The arguments after the name are add_test's.
function(add_limited_test name)
    add_test(NAME ${name} ${ARGN})
    if(NOT option_timeout)
        set(option_timeout 60)
    endif()
    set_tests_properties(${name} PROPERTIES TIMEOUT ${option_timeout} SKIP_RETURN_CODE 77)
    if(option_alone)
        set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
    endif()
endfunction()

# Calls `adder(FILE NAME)` for each file under `directory`, where NAME is like p2p/cancel.
function(add_each directory extension adder)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${directory}
         ${directory}/*.${extension})
    foreach(file IN LISTS files)
        cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
        cmake_language(CALL ${adder} ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/${file} ${name})
    endforeach()
endfunction()

# Builds tests/PATH in the build tree, and sets `target` in the caller.
function(add_test_program source path)
    string(REPLACE / - target ${path})
    cmake_path(GET path PARENT_PATH directory)
    cmake_path(GET path FILENAME name)
    add_executable(${target} ${source})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${directory})
    target_link_libraries(${target} PRIVATE test_support)
    add_dependencies(tests ${target})
    set(target ${target} PARENT_SCOPE)
endfunction()

function(add_unit_test source name)
    read_test_options(${source})
    add_test_program(${source} unit/${name})
    cmake_path(GET name PARENT_PATH area)
    target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:sluice_${area}> sluice_core
                          cmocka)
    # Link-time optimisation sees that a test never opens the segment, and warns of its uses.
    target_link_options(${target} PRIVATE -Wno-stringop-overflow)
    add_limited_test(unit/${name} COMMAND ${target})
endfunction()

function(add_script_test script name)
    read_test_options(${script})
    add_limited_test(tools/${name} COMMAND bash ${script})
    set(environment PREFIX=${PROJECT_BINARY_DIR} SOURCE=${PROJECT_SOURCE_DIR}
        PROGRAMS=${CMAKE_CURRENT_BINARY_DIR} PEERS=${SLUICE_PEER_HEADERS} SANITIZE=${SLUICE_SANITIZE})
    set_tests_properties(tools/${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

if(HAVE_VERBS)
    file(GLOB mock_sources lab/mock-verbs/*.c)
    add_library(mock_verbs SHARED ${mock_sources})
    set_target_properties(mock_verbs PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock-verbs)
    target_include_directories(mock_verbs SYSTEM PRIVATE ${VERBS_INCLUDE_DIRS})
    target_link_libraries(mock_verbs PRIVATE test_support ${CMAKE_DL_LIBS})
    # It is preloaded into shells too, which cannot take a sanitizer.
    target_compile_options(mock_verbs PRIVATE -fno-sanitize=all)
    target_link_options(mock_verbs PRIVATE -fno-sanitize=all)
    add_dependencies(tests mock_verbs)
endif()

add_library(scarce MODULE tools/survival/scarce.c)
set_target_properties(scarce PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(tests scarce)

add_library(mock_lustre MODULE lab/mock-lustre.c)
set_target_properties(mock_lustre PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(tests mock_lustre)

include(lab/mock-gpu/mock.cmake)
add_each(unit c add_unit_test)
add_each(tools sh add_script_test)
include(fuzz/fuzz.cmake)
include(scale/scale.cmake)
if(TARGET mpi_abi)
    include(simulation/simulation.cmake)
    include(mpi/programs.cmake)
endif()
if(TARGET fortran_standard)
    include(fortran/programs.cmake)
endif()
