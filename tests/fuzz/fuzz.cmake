# The fuzz targets. Any build tries them briefly; `run` makes one with libFuzzer.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.c)
add_test_program("${sources}" fuzz/fuzz)
target_link_libraries(${target} PRIVATE sluice_mpirun sluice_core)
if(SLUICE_SANITIZE MATCHES fuzzer-no-link)
    target_compile_definitions(${target} PRIVATE WITH_LIBFUZZER)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endif()
add_limited_test(fuzz/samples COMMAND ${target})
