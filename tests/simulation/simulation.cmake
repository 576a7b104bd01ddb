# The simulator, and the library that it loads once for each rank: the standard ABI's front end and
# the core, beneath the random program.
file(GLOB sources CONFIGURE_DEPENDS simulation/rank/*.c)
add_library(simulated_rank MODULE ${sources} $<TARGET_OBJECTS:mpi_abi>)
target_include_directories(simulated_rank SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(simulated_rank PRIVATE test_support sluice_core cmocka)
target_link_options(simulated_rank PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/rank/exports.map)
set_target_properties(simulated_rank PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/simulation)

add_test_program("simulation/main.c;simulation/fibres.c" simulation/simulate)
target_compile_definitions(${target} PRIVATE RANK_LIBRARY="$<TARGET_FILE:simulated_rank>")
set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(${target} simulated_rank)
add_limited_test(simulation/seeds COMMAND ${target} 100)
add_limited_test(simulation/deaths COMMAND ${target} 100 deaths)
add_limited_test(simulation/contract COMMAND ${target} 2 contract)
add_limited_test(simulation/malformed COMMAND ${target} 1 malformed)
set_tests_properties(simulation/seeds simulation/deaths simulation/contract PROPERTIES TIMEOUT 300)
set_tests_properties(simulation/malformed PROPERTIES PASS_REGULAR_EXPRESSION
                     "lost the connection to rank 1: it sent a malformed packet")
