# The mock GPU drivers, each in a folder of its own, and the library that moves buffers onto them.
function(add_preloaded target)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target})
    target_link_libraries(${target} PRIVATE test_support ${CMAKE_DL_LIBS})
    # LeakSanitizer can crash on thread-local storage that is allocated late.
    target_compile_options(${target} PRIVATE -fno-sanitize=all -ftls-model=initial-exec)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
    add_dependencies(tests ${target})
endfunction()

add_preloaded(mock-cuda lab/mock-gpu/device.c lab/mock-gpu/cuda.c)
set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_preloaded(mock-hip lab/mock-gpu/device.c lab/mock-gpu/hip.c)
set_target_properties(mock-hip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 6)

if(TARGET mpi_abi)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_custom_command(OUTPUT interpose.c DEPENDS lab/mock-gpu/interpose.py mpi_abi
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/interpose.py
                ${PROJECT_BINARY_DIR}/include/mpi.h interpose.c)
    add_preloaded(on-device ${CMAKE_CURRENT_BINARY_DIR}/interpose.c)
    set_target_properties(on-device PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_include_directories(on-device SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
    target_link_libraries(on-device PRIVATE $<LINK_ONLY:mpi_abi>)
endif()
