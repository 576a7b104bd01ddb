# The parts that a build may lack. -DSLUICE_WITH_PART is AUTO (build it if its needs are found),
# ON (fail if they are not) or OFF.

# Sets HAVE_PART to 1 or 0, in CMake and in base/parts.h. `needs` and `loss` are for people.
function(optional_part part found needs loss)
    set(choice SLUICE_WITH_${part})
    set(${choice} AUTO CACHE STRING "AUTO, ON or OFF. Without it, ${loss}")
    string(TOUPPER "${${choice}}" wanted)
    set(have 0)
    if(NOT wanted MATCHES "^(AUTO|ON|OFF)$")
        message(FATAL_ERROR "${choice} is '${${choice}}', but must be AUTO, ON or OFF.")
    elseif(wanted STREQUAL "OFF")
        message(STATUS "Left out ${part}, as ${choice} is OFF: ${loss}.")
    elseif(found)
        set(have 1)
    elseif(wanted STREQUAL "ON")
        message(FATAL_ERROR "${choice} is ON, but ${needs} was not found.")
    else()
        message(STATUS "Left out ${part}, as ${needs} was not found: ${loss}.")
    endif()
    set(HAVE_${part} ${have} CACHE INTERNAL "")
    set_property(GLOBAL APPEND_STRING PROPERTY parts_header "#define HAVE_${part} ${have}\n")
endfunction()

# A part of the core that needs only the headers of a pkg-config package, since it loads the library
# when it is used. Its files are those whose paths under src/ start with `path`.
function(optional_core_part part package path loss)
    pkg_check_modules(${part} QUIET ${package})
    optional_part(${part} "${${part}_FOUND}" "the pkg-config package ${package}" "${loss}")
    if(HAVE_${part})
        target_include_directories(sluice_core SYSTEM PRIVATE ${${part}_INCLUDE_DIRS})
    else()
        file(GLOB_RECURSE files ${path}*.c ${path}/*.c)
        set_source_files_properties(${files} PROPERTIES HEADER_FILE_ONLY ON)
    endif()
endfunction()

function(write_parts_header)
    get_property(text GLOBAL PROPERTY parts_header)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/base/parts.h CONTENT "${text}")
endfunction()
cmake_language(DEFER CALL write_parts_header)
